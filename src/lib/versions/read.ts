import { hash } from "node:crypto";
import { lstat, readFile } from "node:fs/promises";
import { join } from "node:path";

/** A version of a file: from its copy, or from the file itself while that has not changed. */
export async function readVersion(dir: string, id: string, path: string, largest: number): Promise<Buffer | undefined> {
  for (const place of [join(dir, "copies", id), path]) {
    const stats = await lstat(place).catch(() => undefined);
    const bytes = stats?.isFile() && stats.size <= largest && (await readFile(place).catch(() => undefined));
    if (bytes && hash("sha256", bytes) === id) return bytes;
  }
  return undefined;
}
