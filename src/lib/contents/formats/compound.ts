// Office's old container holds .doc, .xls, .ppt and .msg files, and wraps any newer file that has a password.
import { CFB } from "@e965/xlsx";
import {
  bytesOf,
  type Contents,
  damaged,
  locked,
  type Pictures,
  type ReadInner,
  type Source,
  unreadable,
} from "./format.ts";

export async function read(source: Source, pictures: Pictures, readInner: ReadInner): Promise<Contents> {
  const bytes = await bytesOf(source);
  const streams = streamsOf(bytes);
  const has = (...names: string[]): boolean => names.some((name) => streams.includes(name));
  if (has("encryptedpackage")) throw locked();
  if (has("workbook", "book")) return (await import("./sheets.ts")).read(source, pictures);
  if (has("__properties_version1.0")) return (await import("./msg.ts")).read(source, pictures, readInner);
  if (!has("worddocument", "powerpoint document")) throw unreadable("this kind of Office file");
  return (await import("./old-office.ts")).binaryText(bytes, has("worddocument") ? "doc" : "ppt", pictures);
}

/** Paths from the root, so that an embedded file does not pass for the whole. */
function streamsOf(bytes: Buffer): string[] {
  try {
    const paths: string[] = CFB.read(bytes, { type: "buffer" }).FullPaths;
    return paths.map((path) => path.slice(path.indexOf("/") + 1).toLowerCase());
  } catch (cause) {
    throw damaged(cause);
  }
}
