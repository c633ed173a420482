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

/** What the readers give for pages, slides and pictures that have no words. */
const MARKS = /\[(Page \d+|Empty page|Picture \d+(: this page is a scan[^\]\n]*)?)\]|^## Slide \d+$/gm;
/** Failures that say nothing about the file. */
const PASSING = /^its reader (crashed|could not run)|limit of \d+ minutes|^E(IO|MFILE|NFILE|NOMEM|STALE)\b/;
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
    const problem = whyNot(error as Error);
    // With no stamp, it counts as changed.
    return { ...unread, problem, ...(PASSING.test(problem) && { stamp: "" }) };
  }
}

export function digestOf(bytes: Uint8Array): string {
  return hash("sha256", bytes, "base64url");
}

/** Its error completes "It was not read, because". */
export async function textIn(location: string, name: string, signal?: AbortSignal): Promise<string> {
  const contents = await contentsOf({ path: location, name }, { signal, scope: "knowledge" });
  if (contents.kind !== "text" || !contents.text.replace(MARKS, "").trim()) throw new Error(NO_TEXT);
  return contents.text.replaceAll("\0", "").replaceAll("\r\n", "\n");
}
