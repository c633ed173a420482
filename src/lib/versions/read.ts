import { hash } from "node:crypto";
import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";
import { listOf } from "./chunks.ts";

/** A version of a file: from its copy, or from the file itself while that has not changed. */
export async function readVersion(dir: string, id: string, path: string, largest: number): Promise<Buffer | undefined> {
  const list = await readFile(join(dir, "copies", listOf(id)), "utf8").catch(() => id);
  for (const places of [list.split("\n").map((chunk) => join(dir, "copies", chunk)), [path]]) {
    const bytes = await joined(places, largest).catch(() => undefined);
    if (bytes && hash("sha256", bytes) === id) return bytes;
  }
  return undefined;
}

async function joined(paths: string[], largest: number): Promise<Buffer | undefined> {
  const pieces: Buffer[] = [];
  let size = 0;
  for (const path of paths) {
    const stats = await lstat(path);
    size += stats.size;
    if (!stats.isFile() || size > largest) return undefined;
    pieces.push(await readFile(path));
  }
  return Buffer.concat(pieces);
}
