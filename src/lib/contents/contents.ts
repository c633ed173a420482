import { mkdtempDisposable, stat, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Contents, Source, View } from "./formats/format.ts";
import { formatOf } from "./formats/table.ts";
import { type Reading, readInHelper } from "./helpers.ts";
import { checkSize } from "./limits.ts";
import type { Product } from "./products/product.ts";
import type { PRODUCTS } from "./products/table.ts";
import { readHere } from "./read.ts";

/**
 * What a model can be given of a file on disk. Whatever the file holds, this process stays quick and small.
 * The error completes the sentence "It was skipped because".
 */
export async function contentsOf(source: Source, reading: Reading = {}): Promise<Contents> {
  const { size } = await stat(source.path);
  checkSize(size);
  const { isLight } = await formatOf(source);
  return (await isLight?.(source.path, size)) ? readHere(source) : readInHelper(source, reading);
}

export function contentsOfBytes(name: string, bytes: Uint8Array, reading: Reading, view?: View): Promise<Contents> {
  return onDisk(bytes, (path) => contentsOf({ path, name, ...view }, reading));
}

/** Makes a file in a helper, under the limits of reading one. The error completes "It was not made because". */
export function make(product: keyof typeof PRODUCTS, input: string | Uint8Array, reading: Reading): Promise<Product> {
  return onDisk(input, (path) => readInHelper({ path, name: product, make: product }, reading));
}

async function onDisk<T>(data: string | Uint8Array, use: (path: string) => Promise<T>): Promise<T> {
  await using folder = await mkdtempDisposable(join(tmpdir(), "roundtable-file-"));
  const path = join(folder.path, "file");
  await writeFile(path, data);
  return await use(path);
}
