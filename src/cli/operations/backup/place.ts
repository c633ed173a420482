import { createHash } from "node:crypto";
import { createReadStream, createWriteStream, lstatSync, statSync } from "node:fs";
import { mkdir, readlink, rename, rm, symlink, utimes } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";
import { pipeline } from "node:stream/promises";
import { Problem } from "../../../lib/problem.ts";
import type { Item } from "./unpack.ts";

const FILES_AT_ONCE = 16;

/** Files go several at a time, since each waits for the disk. When this fails, none is still being written. */
export async function placeAll(items: Item[], made: string[]): Promise<void> {
  for (const item of items) if (item.type === "directory") await place(item, made);
  const files = items.filter(({ type }) => type === "file");
  for (let start = 0; start < files.length; start += FILES_AT_ONCE) {
    const placing = files.slice(start, start + FILES_AT_ONCE).map((item) => place(item, made));
    await Promise.allSettled(placing);
    await Promise.all(placing);
  }
  // Last, so that nothing is written through one on a disk that does not tell upper case from lower.
  for (const item of items) if (item.type === "symlink") await place(item, made);
}

/**
 * Puts an item where it belongs, and adds to `made` each path that it creates. One that is there already and the same
 * is left alone, as when the data moves to Postgres and the folders stay where they are.
 */
async function place(item: Item, made: string[]): Promise<void> {
  const { path, type, mode, linkname, isRoot } = item;
  // People may well keep a whole folder elsewhere and link to it.
  const found = (isRoot ? statSync : lstatSync)(path, { throwIfNoEntry: false });
  if (!found) {
    if (type === "directory") await mkdir(path, { recursive: true, mode: (mode & 0o777) | 0o700 });
    else if (type === "symlink") await symlink(linkname, path);
    else await copyIn(item);
    made.push(path);
    return;
  }
  if (type === "directory" && found.isDirectory()) return;
  if (type === "file" && found.isFile() && (await digest(path)) === (await digest(item.staged))) return;
  const leadsTo = (target: string): string => resolve(dirname(path), target);
  if (type === "symlink" && found.isSymbolicLink() && leadsTo(await readlink(path)) === leadsTo(linkname)) return;
  throw new Problem(
    `${path} exists and differs from the backup's, and a restore never overwrites.`,
    "Nothing was restored. Move it away, or restore into a new dataDir and workDir.",
  );
}

/** Under another name until it is whole, so that a restore which was killed can simply be run again. */
async function copyIn({ path, staged, mode, mtime }: Item): Promise<void> {
  const partial = join(dirname(path), `.restore-${crypto.randomUUID()}`);
  try {
    const copy = createWriteStream(partial, { flags: "wx", mode: mode & 0o777, flush: true });
    await pipeline(createReadStream(staged), copy);
    await utimes(partial, mtime, mtime);
    await rename(partial, path);
  } catch (error) {
    await rm(partial, { force: true });
    throw error;
  }
  await rm(staged);
}

async function digest(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of createReadStream(path)) hash.update(chunk);
  return hash.digest("hex");
}
