import { readFile } from "node:fs/promises";
import type { PictureMarks } from "./markup/marks.ts";

export interface Text {
  kind: "text";
  text: string;
  /** The same for programs, which cannot open the original: bare values, with no units and no notes. */
  data?: string;
  /** What had to be guessed. It is no part of the text. */
  caveat?: string;
  /** How many pictures the text marks, each of which can be asked for. */
  pictures?: number;
}

/** What a model can be given of a file. */
export type Contents =
  | Text
  | { kind: "image"; bytes: Uint8Array; mimeType: string }
  /** It has yet to be transcribed. `format` is the usual ending of such a file. */
  | { kind: "audio"; format: string };

/** Asks for an image in place of the text: a PDF's page, or a picture by the number in its mark. Both count from 1. */
export interface View {
  page?: number;
  picture?: number;
}

/** A file on disk, and what its sender says of it. */
export interface Source extends View {
  path: string;
  name: string;
  contentType?: string | null;
  /** Of a file inside the one at `path`. */
  bytes?: Buffer;
}

/** Numbers a file's pictures as it is read. */
export interface Pictures extends PictureMarks {
  /** For one that is not a file of its own. */
  markDrawn(description: string | undefined, show: () => Promise<Contents>): string;
  /** Whether the picture that was asked for has been marked, so that the text is no longer needed. */
  isFound(): boolean;
}

/** Reads a file of any format that is inside another. */
export type ReadInner = (source: Source) => Promise<Contents>;

/** What a format's module exports. Its errors complete the sentence "It was skipped because". */
export interface Format {
  read(source: Source, pictures: Pictures, readInner: ReadInner): Promise<Contents>;
}

export async function bytesOf({ path, bytes }: Source): Promise<Buffer> {
  return bytes ?? readFile(path);
}

export function pastLimit(amount: number, limit: number, unit: string, fix: string): Error {
  const [has, most] = [amount, limit].map((number) => Math.ceil(number).toLocaleString("en"));
  return new Error(`it has ${has} ${unit}, and the limit is ${most}; ${fix}`);
}

export function locked(cause?: unknown): Error {
  return new Error("it needs a password; save a copy without one", { cause });
}

export function damaged(cause?: unknown): Error {
  return new Error("it is damaged; open it in the program that made it, and save it again or export it as PDF", {
    cause,
  });
}

export function unreadable(what: string): Error {
  return new Error(`${what} cannot be read; export it as PDF, .docx, .xlsx or .pptx, or a picture as PNG or JPEG`);
}
