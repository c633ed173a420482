import { Archive } from "../../../lib/files/archive.ts";
import { explain, unlessThrown } from "../../../lib/problem.ts";
import type { Entry, Source } from "./folder.ts";

const END_OF_DIRECTORY = Buffer.from("PK\x05\x06", "latin1");
const [TYPE_BITS, LINK, EXECUTABLE] = [0o170000, 0o120000, 0o100];

export function isZip(bytes: Buffer): boolean {
  return bytes.toString("latin1", 0, 2) === "PK";
}

export function zipSource(bytes: Buffer): Source {
  const archive = unlessThrown(() => new Archive(bytes));
  const modes = archive && unlessThrown(() => modesIn(bytes, archive.entries.length));
  if (!archive || !modes) throw new Error("It is not a zip, or it is damaged.");
  const names = new Map<Entry, string>();
  for (const [index, { name, size }] of archive.entries.entries()) {
    const mode = modes[index] ?? 0;
    const kind = (mode & TYPE_BITS) === LINK ? "link" : mode & EXECUTABLE ? "program" : "file";
    // Windows' own tools write backslashes.
    const path = utf8(name).replaceAll("\\", "/").replace(/^\.\//, "");
    if (path && !path.endsWith("/")) names.set({ path, size, kind }, name);
  }
  return {
    entries: [...names.keys()],
    async read(entries) {
      const wanted = entries.map((entry) => names.get(entry) ?? "");
      try {
        archive.preload(({ name }) => wanted.includes(name));
      } catch (cause) {
        throw new Error(`It cannot be unpacked, because ${explain(cause)}.`, { cause });
      }
      return wanted.map((name) => archive.bytes(name));
    },
  };
}

/** Many programs write UTF-8 names without saying so, and those are then read as Latin-1. */
function utf8(name: string): string {
  if (/[^\0-\xff]/.test(name)) return name;
  return unlessThrown(() => new TextDecoder("utf-8", { fatal: true }).decode(Buffer.from(name, "latin1"))) ?? name;
}

/** Each entry's Unix mode, from the central directory. fflate does not tell them. */
function modesIn(bytes: Buffer, amount: number): number[] {
  let at = bytes.readUInt32LE(bytes.lastIndexOf(END_OF_DIRECTORY) + 16);
  return Array.from({ length: amount }, () => {
    const mode = bytes.readUInt32LE(at + 38) >>> 16;
    at += 46 + bytes.readUInt16LE(at + 28) + bytes.readUInt16LE(at + 30) + bytes.readUInt16LE(at + 32);
    return mode;
  });
}
