import { constants } from "node:fs";
import { type FileHandle, lstat, open, readdir, readlink } from "node:fs/promises";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
import { isWithin } from "../../../lib/paths.ts";
import type { Entry } from "./archive.ts";
import { keepsAnyLink } from "./format.ts";

const CHUNK = 64 * 1024;

interface Options {
  /** The folder's real path, and its name in the archive. */
  root: string;
  name: string;
  /** The backup's own scratch folder, which may lie inside. */
  skip: string;
  /** Hears of whatever the backup does not hold as it is. */
  note(text: string): void;
}

/** A folder as archive entries, parents first. Agents may be changing it meanwhile, and no link is ever followed. */
export async function* gather(options: Options, path = options.root): AsyncGenerator<Entry> {
  const { root, skip, note } = options;
  if (path === skip) return;
  const name = slashed(join(options.name, relative(root, path)));
  try {
    const stats = await lstat(path);
    if (stats.isDirectory()) {
      yield { header: { name, type: "directory", mode: stats.mode, mtime: stats.mtime } };
      const children = (await readdir(path)).sort();
      // A repository's objects come last, so that a commit made meanwhile leaves no ref without its objects.
      if (path.endsWith(".git")) children.sort((a, b) => Number(a === "objects") - Number(b === "objects"));
      for (const child of children) yield* gather(options, join(path, child));
    } else if (stats.isFile()) {
      yield* fileEntry(path, name, note);
    } else if (stats.isSymbolicLink()) {
      const written = await readlink(path);
      const target = resolve(dirname(path), written);
      const linkname = slashed(relative(dirname(path), target)) || ".";
      if (keepsAnyLink(options.name)) yield { header: { name, type: "symlink", linkname: written } };
      else if (isWithin(root, target)) yield { header: { name, type: "symlink", linkname } };
      else note(`${name} is left out: it is a link that leads outside its folder.`);
    } else {
      note(`${name} is left out: it is not a file, a folder or a link.`);
    }
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code !== "ENOENT" && code !== "ENOTDIR") throw error;
    // Node reads such a name with a replacement character, and then finds nothing by it.
    if (basename(path).includes("\uFFFD")) note(`${name} is left out: its name is not UTF-8. Rename it.`);
    else note(`${name} is left out: it was removed during the backup.`);
  }
}

/** One entry, whose file is open until the next is asked for. */
export async function* fileEntry(path: string, name: string, note: Options["note"]): AsyncGenerator<Entry> {
  await using file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  const { size, mode, mtime, mtimeMs } = await file.stat();
  yield { header: { name, type: "file", size, mode, mtime }, body: exactly(file, size) };
  const after = await file.stat();
  if (after.size !== size || after.mtimeMs !== mtimeMs)
    note(`${name} changed while it was read: its copy may be torn.`);
}

/** The size has been written down already, so a file that shrinks is filled up with zeros. */
async function* exactly(file: FileHandle, size: number): AsyncGenerator<Uint8Array> {
  for (let position = 0; position < size; position += CHUNK) {
    const chunk = Buffer.alloc(Math.min(CHUNK, size - position));
    await file.read(chunk, { position });
    yield chunk;
  }
}

function slashed(path: string): string {
  return path.replaceAll(sep, "/");
}
