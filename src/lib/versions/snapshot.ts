import { existsSync, readdirSync, readFileSync, renameSync, rmSync, type Stats, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { type Entry, hasNoCopy, isSame, LARGEST_COPY, type Note } from "./change.ts";
import { type Copies, statsOf, walk } from "./copies.ts";

/** A real program that is running in the workspace. */
export interface RunningCommand {
  id: string;
  log: string;
  command: string;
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
 * scans it for differences before and after each command.
 */
export class Snapshot {
  readonly #copies: Copies;
  readonly #root: string;
  readonly #file: string;
  readonly #isRecorded: (path: string) => boolean;
  readonly #known: Map<string, KnownFile>;
  readonly #running: RunningCommand[] = [];
  #scan = 0;
  #isSaved = true;

  /** `isRecorded` says that other work is changing a path just now, and notes that itself. */
  constructor(copies: Copies, root: string, isRecorded: (path: string) => boolean) {
    this.#isRecorded = isRecorded;
    this.#copies = copies;
    this.#root = root;
    this.#file = join(copies.dir, "snapshot.json");
    const saved: [string, string, Entry][] = existsSync(this.#file) ? JSON.parse(readFileSync(this.#file, "utf8")) : [];
    this.#known = new Map(saved.map(([path, stamp, entry]) => [path, { stamp, entry, scan: 0 }]));
  }

  get entries(): Entry[] {
    return Array.from(this.#known.values(), ({ entry }) => entry);
  }

  begin(running: RunningCommand): void {
    this.catchUp();
    writeFileSync(this.#markOf(running), "");
    this.#running.push(running);
  }

  /** Call `save` afterwards. Nothing needs to wait for that. */
  end(id: string): void {
    const running = this.#running.find((each) => each.id === id);
    if (!running) return;
    this.#running.splice(this.#running.indexOf(running), 1);
    this.#attribute(this.#differences(), [...this.#running, running]);
    rmSync(this.#markOf(running), { force: true });
  }

  /** Takes in what has changed. It belongs to the commands that run, or that a crash cut off; with none, to nobody. */
  catchUp(): void {
    const folder = join(this.#copies.dir, "open");
    const marks = readdirSync(folder).filter((name) => !this.#running.some((each) => name.endsWith(each.id)));
    const cutOff = marks.map((name): RunningCommand => ({ id: name, log: name.split(".")[0] ?? "", command: "" }));
    this.#attribute(this.#differences(), [...cutOff, ...this.#running]);
    this.save();
    for (const name of marks) rmSync(join(folder, name), { force: true });
  }

  /** For changes that have been noted in another way. */
  accept(paths: string[]): void {
    for (const path of paths) if (path.startsWith(`${this.#root}/`)) this.#update(path, statsOf(path));
  }

  save(): void {
    if (this.#isSaved) return;
    const partial = `${this.#file}.${process.pid}`;
    const rows = Array.from(this.#known, ([path, { stamp, entry }]) => [path, stamp, entry]);
    writeFileSync(partial, JSON.stringify(rows), { mode: 0o600, flush: true });
    renameSync(partial, this.#file);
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
    return notes.filter(({ path, before, after }) => !isSame(before, after) && !this.#isRecorded(path));
  }

  #update(path: string, stats: Stats | undefined): Note {
    const before = this.#known.get(path)?.entry ?? null;
    const after = stats ? this.#copies.entryAt(path, { keep: true }) : null;
    if (stats) this.#known.set(path, { stamp: stampOf(stats), entry: after, scan: this.#scan });
    else this.#known.delete(path);
    this.#isSaved = false;
    return { path, before, after };
  }

  /** Of commands that overlap, a change goes to the last that names its file or top folder, or else to the last. */
  #attribute(notes: Note[], commands: RunningCommand[]): void {
    const logOf = ({ path }: Note): string | undefined => {
      const names = [basename(path), path.slice(this.#root.length + 1).split("/")[0] ?? ""];
      const naming = names.map((name) => commands.findLast(({ command }) => command.includes(name)));
      return (naming.find(Boolean) ?? commands.at(-1))?.log;
    };
    for (const [log, own] of Map.groupBy(notes, logOf)) if (log) this.#copies.append(log, own);
  }

  #markOf({ log, id }: RunningCommand): string {
    return join(this.#copies.dir, "open", `${log}.${id}`);
  }
}

function stampOf({ ctimeMs, size, ino }: Stats): string {
  return `${Math.round(ctimeMs * 1000)} ${size} ${ino}`;
}
