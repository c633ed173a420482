import { extname } from "node:path";
import { unescape as decode } from "node:querystring";
import type { McpFile } from "../../pi/mcp-result.ts";

/** In characters of up to four bytes, so that the whole name fits any file system. */
const LONGEST_NAME = 56;

/** For the types whose own name is not their usual ending. */
const ENDINGS = new Map([
  ["plain", "txt"],
  ["markdown", "md"],
  ["mpeg", "mp3"],
  ["document", "docx"],
  ["sheet", "xlsx"],
  ["presentation", "pptx"],
]);

/** A plain file name that is none of `taken`, even where case does not count. */
export function fileName({ name, mimeType = "" }: Omit<McpFile, "bytes">, taken: string[]): string {
  const last =
    decode(name.replace(/[?#].*/s, ""))
      .split(/[/\\]/)
      .findLast(Boolean) ?? "";
  const letters = [...last.normalize().replace(/[^\p{L}\p{M}\p{N}._-]+/gu, "_")].slice(-LONGEST_NAME);
  const stem = letters.join("").replace(/^[.-]+|\.+$/g, "") || "file";
  const type = /[/.](?:x-)?([a-z\d]{1,12})(?:[+;]|$)/.exec(mimeType.toLowerCase())?.[1];
  const plain = extname(stem) || !type ? stem : `${stem}.${ENDINGS.get(type) ?? type}`;
  let free = plain;
  for (let copy = 2; taken.some((each) => each.toLowerCase() === free.toLowerCase()); copy++) free = `${copy}-${plain}`;
  return free;
}
