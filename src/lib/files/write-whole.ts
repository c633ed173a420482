import { randomUUID } from "node:crypto";
import { mkdir, open, rename, rm, writeFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";

export type Content = string | Uint8Array | AsyncIterable<Uint8Array>;

/** Writes aside and renames, so that no process finds half a file. By default only this user can read it. */
export async function writeWhole(path: string, data: Content, mode = 0o600): Promise<void> {
  // A long name leaves no room for the suffix.
  const stem = Buffer.byteLength(basename(path)) > 200 ? "" : basename(path);
  const aside = join(dirname(path), `${stem}.${randomUUID()}`);
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  try {
    await using file = await open(aside, "wx", 0o600);
    await writeFile(file, data);
    await file.chmod(mode);
    await file.sync();
    await rename(aside, path);
  } finally {
    await rm(aside, { force: true });
  }
}
