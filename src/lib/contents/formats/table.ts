import { isUtf8 } from "node:buffer";
import { open, readFile } from "node:fs/promises";
import { audioFormat } from "./audio.ts";
import type { Format, Source } from "./format.ts";

interface Row {
  /** `head` is the start of the file, a character for each byte. */
  matches(head: string, source: Source): boolean;
  load(): Promise<Format>;
  /** Whether reading it takes less than a helper would. Only for a format whose cost follows its size. */
  isLight?(path: string, size: number): Promise<boolean>;
}

const HEAD_BYTES = 1024;
const ALWAYS_LIGHT_BYTES = 2 ** 20;

/** A file's content decides, since names and labels are often wrong. The first match counts. */
const FORMATS: Row[] = [
  {
    matches: (head) => /^(\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF.{4}WEBP)/s.test(head),
    load: () => import("./image.ts"),
  },
  {
    matches: (head, { name }) => (/\.pdf$/i.test(name) ? head.includes("%PDF-") : head.startsWith("%PDF-")),
    load: () => import("./pdf.ts"),
  },
  { matches: (head) => ["PK\x03\x04", "PK\x05\x06"].includes(head.slice(0, 4)), load: () => import("./zip.ts") },
  { matches: (head) => head.startsWith("\xd0\xcf\x11\xe0"), load: () => import("./compound.ts") },
  { matches: (head) => head.startsWith("{\\rtf"), load: () => import("./rtf.ts") },
  // Only by its name or label: somebody who pastes a message's source wants its headers read.
  {
    matches: (head, { name, contentType }) =>
      (/\.eml$/i.test(name) || /^message\/rfc822/.test(contentType ?? "")) &&
      /^(\xef\xbb\xbf)?\s*(From |[\w-]+:)/.test(head),
    load: () => import("./eml.ts"),
  },
];
const OTHERWISE: Omit<Row, "matches"> = { load: () => import("./text.ts"), isLight: isLightText };

export async function formatOf(source: Source): Promise<Omit<Row, "matches">> {
  const head = (source.bytes ?? (await startOf(source.path))).toString("latin1", 0, HEAD_BYTES);
  const audio = audioFormat(head, source);
  if (audio) return { load: async () => audio, isLight: async () => true };
  return FORMATS.find(({ matches }) => matches(head, source)) ?? OTHERWISE;
}

/** Whether a file that looks like plain text has a format of its own, such as RTF. */
export function needsDecoding(name: string, bytes: Buffer): boolean {
  const head = bytes.toString("latin1", 0, HEAD_BYTES);
  return FORMATS.some(({ matches }) => matches(head, { path: name, name }));
}

async function startOf(path: string): Promise<Buffer> {
  await using file = await open(path);
  const { buffer, bytesRead } = await file.read(Buffer.alloc(HEAD_BYTES));
  return buffer.subarray(0, bytesRead);
}

/** Plain UTF-8 is decoded in less time than it takes to come back from a helper. */
async function isLightText(path: string, size: number): Promise<boolean> {
  if (size <= ALWAYS_LIGHT_BYTES) return true;
  const bytes = await readFile(path);
  return isUtf8(bytes) && !bytes.includes(0);
}
