// Blocking calls are several times cheaper for many small files, so this file and its users run in worker threads.

import { hash } from "node:crypto";
import * as fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { unlessThrown } from "../problem.ts";
import { ALL_COPIES, type Change, changesIn, type Entry, idOf, LARGEST_COPY, linesOf, type Note } from "./change.ts";
import { chunksOf, listOf } from "./chunks.ts";

const { O_RDONLY, O_DIRECTORY, O_NOFOLLOW, O_NONBLOCK } = fs.constants;
/** A small file takes a whole block of the disk. */
const BLOCK = 4096;

type Keep = boolean | "past the limit";

/** The versions folder: files' content in chunks, each under its hash, and the logs that name the versions. */
export class Copies {
  readonly dir: string;
  #added = 0;
  #used: number | undefined;

  constructor(dir: string) {
    this.dir = dir;
    for (const part of ["copies", "logs", "open"]) fs.mkdirSync(join(dir, part), { recursive: true, mode: 0o700 });
  }

  has(id: string): boolean {
    return [id, listOf(id)].some((name) => fs.existsSync(this.#pathOf(name)));
  }

  /** Undefined if the version is missing or damaged. */
  read(id: string): Buffer | undefined {
    const chunks = this.#chunksIn(listOf(id)) ?? [id];
    const bytes = Buffer.concat(chunks.flatMap((name) => bytesOf(this.#pathOf(name)) ?? []));
    return hash("sha256", bytes) === id ? bytes : undefined;
  }

  /** With `keep`, a file is copied if there is room. Pipes and sockets count as nothing. */
  entryAt(path: string, { keep }: { keep: Keep }): Entry {
    return unlessThrown(() => atRealPath(path, (real) => this.#read(real, keep))) ?? null;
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
      else for (const change of this.changesOf(log)) needed.push(change.before, ...(change.displaced ?? []));
    }
    const kept = new Set(needed.flatMap((entry) => idOf(entry) ?? []).flatMap((id) => [id, listOf(id)]));
    const { lists = [], chunks = [] } = Object.groupBy(fs.readdirSync(join(this.dir, "copies")), (name) =>
      name.endsWith(listOf("")) ? "lists" : "chunks",
    );
    let used = 0;
    for (const name of [...lists, ...chunks]) {
      const stats = statsOf(this.#pathOf(name));
      if (stats && !kept.has(name) && stats.mtimeMs < before) fs.rmSync(this.#pathOf(name), { force: true });
      else {
        used += onDisk(stats?.size ?? 0);
        if (name.endsWith(listOf(""))) for (const chunk of this.#chunksIn(name) ?? []) kept.add(chunk);
      }
    }
    fs.writeFileSync(join(this.dir, "used"), String(used));
  }

  #read(path: string, keep: Keep): Entry {
    const stats = fs.lstatSync(path);
    const mode = stats.mode & 0o777;
    if (stats.isDirectory()) return { type: "folder", mode };
    if (stats.isSymbolicLink()) return { type: "link", target: fs.readlinkSync(path) };
    if (!stats.isFile()) return null;
    const bytes = stats.size > LARGEST_COPY ? undefined : bytesOf(path);
    if (!bytes) return { type: "file", id: `${stats.size}@${stats.mtimeMs}`, mode, kept: false };
    const id = hash("sha256", bytes);
    return { type: "file", id, mode, kept: keep && this.#keep(id, bytes, keep === true ? ALL_COPIES : Infinity) };
  }

  /** The list comes last, so that a version that has one is complete. */
  #keep(id: string, bytes: Buffer, limit: number): boolean {
    if (this.#renew(id, bytes.length)) return true;
    const chunks = [...chunksOf(bytes)];
    const files = chunks.map((chunk): [string, Buffer] => [chunks.length > 1 ? hash("sha256", chunk) : id, chunk]);
    if (chunks.length > 1) files.push([listOf(id), Buffer.from(files.map(([name]) => name).join("\n"))]);
    const missing = [...new Map(files)].filter(([name, content]) => !this.#renew(name, content.length));
    const size = missing.reduce((sum, [, content]) => sum + onDisk(content.length), 0);
    this.#used ??= this.#storedCount();
    if (size > 0 && this.#used + this.#added + size > limit) return false;
    // Half a version must not take the disk's last room.
    const { bavail, bsize } = chunks.length > 1 ? fs.statfsSync(this.dir) : { bavail: Infinity, bsize: 1 };
    return size <= bavail * bsize && missing.every(([name, content]) => this.#write(name, content));
  }

  /** Whether a file is stored, and whole. Its age decides whether `prune` may take it before a log names it. */
  #renew(name: string, size: number): boolean {
    try {
      if (fs.statSync(this.#pathOf(name), { throwIfNoEntry: false })?.size !== size) return false;
      fs.utimesSync(this.#pathOf(name), new Date(), new Date());
      return true;
    } catch {
      return false;
    }
  }

  #write(name: string, bytes: Buffer): boolean {
    const partial = `${this.#pathOf(name)}.${crypto.randomUUID()}`;
    try {
      fs.writeFileSync(partial, bytes, { mode: 0o600 });
      fs.renameSync(partial, this.#pathOf(name));
      this.#added += onDisk(bytes.length);
      return true;
    } catch {
      // The disk is full, which is the same as having no room.
      fs.rmSync(partial, { force: true });
      return false;
    }
  }

  #chunksIn(list: string): string[] | undefined {
    return bytesOf(this.#pathOf(list))?.toString().split("\n");
  }

  #pathOf(name: string): string {
    return join(this.dir, "copies", name);
  }

  #storedCount(): number {
    return Number(bytesOf(join(this.dir, "used"))?.toString()) || 0;
  }
}

/** Such a file is not read, so its id is its size and time. One that may not be read counts too. */
export function isTooLarge(entry: Entry): boolean {
  return idOf(entry)?.includes("@") ?? false;
}

/** Throws if a folder above `path` is a link. On Linux, `action` is safe from a command that swaps one in meanwhile. */
export function atRealPath<T>(path: string, action: (real: string) => T): T {
  const fd = fs.openSync(dirname(path), O_RDONLY | O_DIRECTORY);
  try {
    const isLinux = process.platform === "linux";
    const folder = isLinux ? `/proc/self/fd/${fd}` : dirname(path);
    if ((isLinux ? fs.readlinkSync(folder) : fs.realpathSync(folder)) !== dirname(path)) {
      throw Object.assign(new Error(`${path} is behind a link.`), { code: "ELOOP" });
    }
    return action(join(folder, basename(path)));
  } finally {
    fs.closeSync(fd);
  }
}

/** Visits all that is beneath a folder, and follows no link. */
export function walk(folder: string, visit: (path: string, stats: fs.Stats) => void): void {
  for (const name of unlessThrown(() => fs.readdirSync(folder)) ?? []) {
    const path = `${folder}/${name}`;
    const stats = statsOf(path);
    if (stats) visit(path, stats);
    if (stats?.isDirectory()) walk(path, visit);
  }
}

export function statsOf(path: string): fs.Stats | undefined {
  return unlessThrown(() => fs.lstatSync(path));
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
