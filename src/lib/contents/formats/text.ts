import { isUtf8 } from "node:buffer";
import { readFile } from "node:fs/promises";
import { legacyHookDecode } from "@exodus/bytes/encoding.js";
import type { Contents, Source } from "./format.ts";

/** A label is a guess, and among Latin encodings often a wrong one. It counts only where it names another script. */
const OTHER_SCRIPT = /(?<=charset=)(shift_jis|euc-(jp|kr)|gb(k|2312|18030)|big5|koi8-[ru]|windows-125[1356])\b/i;
/** A NUL this early marks a binary file. Further on it is damage, such as a power cut leaves in a log. */
const SNIFFED = 8000;

export async function read({ path, contentType }: Source): Promise<Contents> {
  const bytes = await readFile(path);
  const legacy = contentType?.match(OTHER_SCRIPT)?.[0] ?? "windows-1252";
  // A byte order mark outranks the encoding that is named here.
  const text = legacyHookDecode(bytes, isUtf8(bytes) ? "utf-8" : legacy);
  if (text.slice(0, SNIFFED).includes("\0")) {
    throw new Error(
      "its type cannot be read: it holds NUL bytes, and is no document, zip, audio, PNG, JPEG, GIF or WebP",
    );
  }
  return { kind: "text", text: text.replaceAll("\0", "") };
}
