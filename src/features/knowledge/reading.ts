// From a file on disk to what is stored of it.
import { hash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { contentsOf } from "../../lib/contents/contents.ts";
import { checkSize } from "../../lib/contents/limits.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { type File, whyNot } from "./files.ts";
import { type Passage, passagesOf } from "./passages.ts";

/** A file with a problem has no passages. */
export interface Document extends File {
  digest: string;
  passages: Passage[];
}

const NO_TEXT = "it holds no text, so there is nothing to search; for a scan, recognise its text first (OCR)";

/** Undefined if its bytes still have the digest that is `known`. Throws only when `signal` aborts. */
export async function readDocument(
  file: File,
  { secrets, signal, known }: { secrets: Secrets; signal?: AbortSignal; known?: string },
): Promise<Document | undefined> {
  const unread = { ...file, digest: "", passages: [] };
  if (file.problem) return unread;
  try {
    checkSize(file.size);
    const digest = digestOf(await readFile(file.location));
    if (digest === known) return undefined;
    const text = secrets.redact(await textIn(file.location, file.path, signal));
    return { ...file, digest, passages: passagesOf(text.toWellFormed(), /\.[ct]sv$/i.test(file.path)) };
  } catch (error) {
    signal?.throwIfAborted();
    return { ...unread, problem: whyNot(error as Error) };
  }
}

export function digestOf(bytes: Uint8Array): string {
  return hash("sha256", bytes, "base64url");
}

/** Its error completes "It was not read, because". */
export async function textIn(location: string, name: string, signal?: AbortSignal): Promise<string> {
  const contents = await contentsOf({ path: location, name }, { signal, scope: "knowledge" });
  // What stands in square brackets on a line of its own is a reader's mark, such as for a page or a picture.
  if (contents.kind !== "text" || !/^\s*(?!\[.*\]$)\S/m.test(contents.text)) throw new Error(NO_TEXT);
  return contents.text.replaceAll("\0", "").replaceAll("\r\n", "\n");
}
