import { stat } from "node:fs/promises";
import type { Contents, Source } from "./formats/format.ts";
import { formatOf } from "./formats/table.ts";
import { type Reading, readInHelper } from "./helpers.ts";
import { checkSize } from "./limits.ts";

/**
 * What a model can be given of a file on disk. Whatever the file holds, this process stays quick and small.
 * The error completes the sentence "It was skipped because".
 */
export async function contentsOf(source: Source, reading: Reading = {}): Promise<Contents> {
  const { size } = await stat(source.path);
  checkSize(size);
  const { load, lightUpTo = -1 } = await formatOf(source);
  return size <= lightUpTo ? (await load()).read(source) : readInHelper(source, reading);
}
