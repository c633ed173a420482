import { messageBody, parse } from "../world/bodies.ts";
import { fail } from "../world/errors.ts";
import type { Draft } from "../world/messages.ts";
import type { Upload } from "../world/records.ts";

export const MAX_FILE_BYTES = 10 * 1024 * 1024;

export interface Call {
  query: URLSearchParams;
  body: unknown;
  uploads: Upload[];
}

/** Takes the path's `:parameters` in order. Returns JSON, a file's bytes, or nothing for 204. */
export type Handler = (call: Call, ...parameters: string[]) => unknown;

/** Keyed like "GET /channels/:channel". The first match wins. */
export type Routes = Record<string, Handler>;

export function draftOf({ body, uploads }: Call): Draft {
  if (uploads.length > 10) fail("invalidForm", "a message holds 10 files at most");
  if (uploads.some(({ data }) => data.length > MAX_FILE_BYTES)) fail("tooLarge");
  return { ...parse(messageBody, body), uploads };
}
