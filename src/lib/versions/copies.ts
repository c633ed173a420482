// Blocking calls are several times cheaper for many small files, so this file and its users run in worker threads.
import { hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { ALL_COPIES, type Change, changesIn, type Entry, LARGEST_COPY, linesOf, type Note } from "./change.ts";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
/** A small file takes a whole block of the disk. */
const BLOCK = 4096;

/** The versions folder: a copy of each file's content under its hash, and the logs that name them. */
export class Copies {
  readonly dir: string;
  #added = 0;
  #used: number | undefined;

  constructor(dir: string) {
    this.dir = dir;
    for (const part of ["copies", "logs", "open"]) fs.mkdirSync(join(dir, part), { recursive: true, mode: 0o700 });
  }

  pathOf(id: string): string {
    return join(this.dir, "copies", id);
  }

  /** With `keep`, a file is copied if there is room. Pipes and sockets count as nothing. */
  entryAt(path: string, { keep }: { keep: boolean }): Entry {
    try {
      return atRealPath(path, (real) => this.#read(real, keep));
    } catch {
      return null;
    }
  }

  append(log: string, notes: Note[]): void {
    this.saveCount();
    if (notes.length > 0) fs.appendFileSync(join(this.dir, "logs", log), linesOf(notes));
  }

  changesOf(log: string): Change[] {
    const path = join(this.dir, "logs", log);
    return fs.existsSync(path) ? changesIn(fs.readFileSync(path, "utf8")) : [];
  }

  /** Threads that save at the same moment may miscount a little, until `prune` counts afresh. */
  saveCount(): void {
    if (this.#added > 0) fs.writeFileSync(join(this.dir, "used"), String(this.#storedCount() + this.#added));
    this.#added = 0;
    this.#used = undefined;
  }

  /** Deletes the logs last written before a time, and the copies from before it that nothing names. */
  prune(before: number, alsoNeeded: Entry[]): void {
    const needed = [...alsoNeeded];
    for (const log of fs.readdirSync(join(this.dir, "logs"))) {
      const path = join(this.dir, "logs", log);
      if (fs.statSync(path).mtimeMs < before) fs.rmSync(path);
      else for (const change of this.changesOf(log)) needed.push(change.before);
    }
    const ids = new Set(needed.map((entry) => entry?.type === "file" && entry.id));
    let used = 0;
    for (const id of fs.readdirSync(join(this.dir, "copies"))) {
      const stats = fs.statSync(this.pathOf(id), { throwIfNoEntry: false });
      if (stats && !ids.has(id) && stats.mtimeMs < before) fs.rmSync(this.pathOf(id));
      else used += onDisk(stats?.size ?? 0);
    }
    fs.writeFileSync(join(this.dir, "used"), String(used));
  }

  #read(path: string, keep: boolean): Entry {
    const stats = fs.lstatSync(path);
    const mode = stats.mode & 0o777;
    if (stats.isDirectory()) return { type: "folder", mode };
    if (stats.isSymbolicLink()) return { type: "link", target: fs.readlinkSync(path) };
    if (!stats.isFile()) return null;
    const bytes = stats.size > LARGEST_COPY ? undefined : bytesOf(path);
    if (!bytes) return { type: "file", id: `${stats.size}@${stats.mtimeMs}`, mode, kept: false };
    const id = hash("sha256", bytes);
    return { type: "file", id, mode, kept: keep && this.#keep(id, bytes) };
  }

  #keep(id: string, bytes: Buffer): boolean {
    const path = this.pathOf(id);
    const partial = `${path}.${crypto.randomUUID()}`;
    try {
      if (fs.existsSync(path)) {
        // Its age decides whether `prune` may take it before a log names it.
        fs.utimesSync(path, new Date(), new Date());
        return true;
      }
      this.#used ??= this.#storedCount();
      if (this.#used + this.#added + onDisk(bytes.length) > ALL_COPIES) return false;
      fs.writeFileSync(partial, bytes, { mode: 0o600 });
      fs.renameSync(partial, path);
      this.#added += onDisk(bytes.length);
      return true;
    } catch {
      // The disk is full, which is the same as having no room.
      fs.rmSync(partial, { force: true });
      return false;
    }
  }

  #storedCount(): number {
    return Number(bytesOf(join(this.dir, "used"))?.toString()) || 0;
  }
}

/** Throws if a folder above `path` is a link. On Linux, `action` is safe from a command that swaps one in meanwhile. */
export function atRealPath<T>(path: string, action: (real: string) => T): T {
  const fd = fs.openSync(dirname(path), O_RDONLY | O_DIRECTORY);
  try {
    const isLinux = process.platform === "linux";
    const folder = isLinux ? `/proc/self/fd/${fd}` : dirname(path);
    if ((isLinux ? fs.readlinkSync(folder) : fs.realpathSync(folder)) !== dirname(path)) {
      throw new Error(`${path} is behind a link.`);
    }
    return action(join(folder, basename(path)));
  } finally {
    fs.closeSync(fd);
  }
}

/** Visits all that is beneath a folder, and follows no link. */
export function walk(folder: string, visit: (path: string, stats: fs.Stats) => void): void {
  let names: string[];
  try {
    names = fs.readdirSync(folder);
  } catch {
    return;
  }
  for (const name of names) {
    const path = `${folder}/${name}`;
    const stats = statsOf(path);
    if (stats) visit(path, stats);
    if (stats?.isDirectory()) walk(path, visit);
  }
}

export function statsOf(path: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(path);
  } catch {
    return undefined;
  }
}

function bytesOf(path: string): Buffer | undefined {
  let fd: number | undefined;
  try {
    fd = fs.openSync(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    return fs.readFileSync(fd);
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) fs.closeSync(fd);
  }
}

function onDisk(bytes: number): number {
  return Math.ceil(bytes / BLOCK) * BLOCK;
}
