import { lstat, readdir, rm } from "node:fs/promises";
import { join } from "node:path";

/** Deletes each entry of a folder in which nothing has changed since a time. Moving a file in counts as a change. */
export async function deleteOlder(folder: string, before: number): Promise<void> {
  for (const path of await entriesOf(folder)) {
    // A command may have made one that cannot be deleted, and that must not hold up the rest.
    if (await isOlder(path, before)) await rm(path, { recursive: true }).catch(() => {});
  }
}

async function isOlder(path: string, before: number): Promise<boolean> {
  const stats = await lstat(path).catch(() => undefined);
  if (!stats || stats.ctimeMs >= before) return false;
  for (const inner of stats.isDirectory() ? await entriesOf(path) : [])
    if (!(await isOlder(inner, before))) return false;
  return true;
}

async function entriesOf(folder: string): Promise<string[]> {
  return (await readdir(folder).catch(() => [])).map((name) => join(folder, name));
}
