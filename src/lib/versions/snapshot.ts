import { readFileSync, renameSync, rmSync, type Stats, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Entry, hasNoCopy, isSame, LARGEST_COPY, type Note } from "./change.ts";
import { type Copies, statsOf, walk } from "./copies.ts";
import type { Marks } from "./marks.ts";

/** A real program that is running in the workspace. */
export interface RunningCommand {
  id: string;
  log: string;
  /** It may outlast its turn, and people do not keep their hands off the workspace for that long. */
  isJob?: boolean;
}

interface KnownFile {
  /** Changes whenever the content does. */
  stamp: string;
  entry: Entry;
  /** The scan that last saw it. */
  scan: number;
}

/**
 * Keeps versions for real programs, which do not say what they change. It keeps a copy of the whole workspace, and
 * scans it for differences before and after each command. They are certainly a turn's if that turn was going on,
 * and no other's command was. Otherwise each command that may have made them gets them as uncertain.
 */
export class Snapshot {
  readonly #copies: Copies;
  readonly #marks: Marks;
  readonly #root: string;
  readonly #file: string;
  readonly #isRecorded: (path: string) => boolean;
  readonly #running = new Map<string, RunningCommand & { mark: string }>();
  #known = new Map<string, KnownFile>();
  /** Of the saved snapshot, as this process last read or wrote it. */
  #fileStamp: string | undefined;
  #scan = 0;
  #isSaved = true;

  /** `isRecorded` says that other work is changing a path just now, and notes that itself. */
  constructor(copies: Copies, marks: Marks, root: string, isRecorded: (path: string) => boolean) {
    this.#isRecorded = isRecorded;
    this.#copies = copies;
    this.#marks = marks;
    this.#root = root;
    this.#file = join(copies.dir, "snapshot.json");
    this.#load();
  }

  get entries(): Entry[] {
    this.#load();
    return Array.from(this.#known.values(), ({ entry }) => entry);
  }

  /** Of the commands that are running in this process. */
  get logs(): string[] {
    return Array.from(this.#running.values(), ({ log }) => log);
  }

  begin(running: RunningCommand): void {
    const mark = this.#marks.add(running.log, running.id);
    try {
      this.catchUp(running.isJob ? undefined : running.log);
    } catch (error) {
      this.#marks.remove(mark);
      throw error;
    }
    this.#running.set(running.id, { ...running, mark });
  }

  /** `isInTurn` says that a job's turn is still going on. Call `save` afterwards. Nothing needs to wait for that. */
  end(id: string, isInTurn: boolean): void {
    const running = this.#running.get(id);
    if (!running) return;
    try {
      this.#attribute(this.#differences(), isInTurn ? running.log : undefined);
    } finally {
      this.#running.delete(id);
      this.#marks.remove(running.mark);
    }
  }

  /** Takes in what has changed. With no command running or cut off, it is nobody's. `turn` is known to be going on. */
  catchUp(turn?: string): void {
    this.#load();
    const others = this.#marks.others();
    const logs = others.map(({ log }) => log);
    this.#attribute(this.#differences(), turn, logs);
    this.save();
    for (const { name, isAlive } of others) if (!isAlive) this.#marks.remove(name);
  }

  /** Takes in what running commands have done to paths that other work, of the log `turn`, is about to change. */
  catchUpOn(paths: string[], turn: string): void {
    if (this.#running.size > 0) this.#attribute(this.accept(paths), turn);
  }

  /** For changes that have been noted in another way. */
  accept(paths: string[]): Note[] {
    return paths.flatMap((path) => (path.startsWith(`${this.#root}/`) ? this.#update(path, statsOf(path)) : []));
  }

  save(): void {
    if (this.#isSaved) return;
    const partial = `${this.#file}.${crypto.randomUUID()}`;
    const rows = Array.from(this.#known, ([path, { stamp, entry }]) => [path, stamp, entry]);
    try {
      writeFileSync(partial, JSON.stringify(rows), { mode: 0o600, flush: true });
      renameSync(partial, this.#file);
    } finally {
      rmSync(partial, { force: true });
    }
    this.#fileStamp = stampOf(statSync(this.#file));
    this.#isSaved = true;
  }

  /** Has the files that there was no room for tried again at the next scan. */
  retryMissingCopies(): void {
    for (const [path, known] of this.#known) {
      if (hasNoCopy(known.entry) && (statsOf(path)?.size ?? 0) <= LARGEST_COPY) {
        known.stamp = "";
        this.#isSaved = false;
      }
    }
  }

  /** Another process may have saved a later one. A command that is running must keep the one that it began with. */
  #load(): void {
    const stats = statsOf(this.#file);
    if (!stats || stampOf(stats) === this.#fileStamp || this.#running.size > 0) return;
    const saved: [string, string, Entry][] = JSON.parse(readFileSync(this.#file, "utf8"));
    this.#known = new Map(saved.map(([path, stamp, entry]) => [path, { stamp, entry, scan: 0 }]));
    this.#fileStamp = stampOf(stats);
  }

  #differences(): Note[] {
    const scan = ++this.#scan;
    const touched: [string, Stats | undefined][] = [];
    walk(this.#root, (path, stats) => {
      const known = this.#known.get(path);
      if (known) known.scan = scan;
      if (known?.stamp !== stampOf(stats)) touched.push([path, stats]);
    });
    for (const [path, known] of this.#known) if (known.scan !== scan) touched.push([path, undefined]);
    // Where room is short, many small files matter more than one large one.
    touched.sort(([, a], [, b]) => (a?.size ?? 0) - (b?.size ?? 0));
    const notes = touched.map(([path, stats]) => this.#update(path, stats));
    this.#copies.saveCount();
    return notes;
  }

  #update(path: string, stats: Stats | undefined): Note {
    const before = this.#known.get(path)?.entry ?? null;
    const after = stats ? this.#copies.entryAt(path, { keep: true }) : null;
    if (stats) this.#known.set(path, { stamp: stampOf(stats), entry: after, scan: this.#scan });
    else this.#known.delete(path);
    this.#isSaved = false;
    return { path, before, after };
  }

  #attribute(notes: Note[], turn: string | undefined, elsewhere: string[] = []): void {
    const running = [...this.#running.values()];
    const logs = new Set([...running.map(({ log }) => log), ...elsewhere]);
    const isAlone =
      logs.size === 1 && elsewhere.length === 0 && running.every(({ mark }) => this.#marks.wasAlone(mark));
    const isCertain = isAlone && running.some(({ log, isJob }) => !isJob || log === turn);
    const changed = notes
      .filter(({ path, before, after }) => !isSame(before, after) && !this.#isRecorded(path))
      .map((note) => (isCertain ? note : { ...note, uncertain: true }));
    for (const log of logs) this.#copies.append(log, changed);
  }
}

function stampOf({ ctimeMs, size, ino }: Stats): string {
  return `${Math.round(ctimeMs * 1000)} ${size} ${ino}`;
}
