import { isUtf8 } from "node:buffer";
import { getBOMEncoding, legacyHookDecode } from "@exodus/bytes/encoding.js";
import { bytesOf, type Contents, type Source, unreadable } from "./format.ts";

/** A label is a guess, and among Latin encodings often a wrong one. It counts only where it names another script. */
const OTHER_SCRIPT = /(?<=charset=)(shift_jis|euc-(jp|kr)|gb(k|2312|18030)|big5|koi8-[ru]|windows-125[1356])\b/i;
/** A NUL this early marks a binary file. Further on it is damage, such as a power cut leaves in a log. */
const SNIFFED = 8000;
const GUESSED =
  "Its encoding is not UTF-8, and was taken to be Windows-1252. If letters look wrong, it must be saved as UTF-8.";

export async function read(source: Source): Promise<Contents> {
  const bytes = await bytesOf(source);
  const labelled = source.contentType?.match(OTHER_SCRIPT)?.[0];
  const encoding = isUtf8(bytes) ? "utf-8" : labelled;
  // A byte order mark outranks the encoding that is named here.
  const text = legacyHookDecode(bytes, encoding ?? "windows-1252");
  if (text.slice(0, SNIFFED).includes("\0")) throw unreadable("its type");
  const isGuess = !encoding && !getBOMEncoding(bytes);
  return { kind: "text", text: text.replaceAll("\0", ""), ...(isGuess && { caveat: GUESSED }) };
}
