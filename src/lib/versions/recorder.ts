import { fstatSync, type Stats } from "node:fs";
import { basename, dirname } from "node:path";
import { ALL_COPIES, hasNoCopy, LARGEST_COPY, type Note } from "./change.ts";
import { type Copies, statsOf, walk } from "./copies.ts";

/** After this many steps on a path, a loop is no longer logged step by step. A crash then leaves it uncertain. */
const STEPS_LOGGED = 20;
const MISSING = "missing";
const FOLDER = "folder";

/** Dispose of it when the step has ended, however it ended. */
export type Step = Disposable;

/** What a write is about to do: leave a file of that many bytes, or add that many. */
export interface Write {
  bytes: number;
  append?: boolean;
}

interface Watched {
  /** As the work last left it. */
  stamp: string;
  steps: number;
  /** Steps under way. */
  open: number;
  /** The size that the step under way will leave. */
  size?: number;
  uncertain?: true;
}

/**
 * Keeps versions for work that says which paths it is about to change. Paths have no links above them.
 * A path that changes between two steps, or after the last, was changed by someone else as well.
 */
export class Recorder {
  readonly #copies: Copies;
  readonly #log: string;
  readonly #approved: boolean;
  readonly #watched = new Map<string, Watched>();
  readonly #byInode = new Map<number, string>();
  readonly #withoutCopy = new Set<string>();

  /** Only `approved` work may destroy what there is no copy of. */
  constructor(copies: Copies, log: string, approved: boolean) {
    this.#copies = copies;
    this.#log = log;
    this.#approved = approved;
  }

  /** For a change that loses nothing, such as an append. */
  willChange(path: string, write?: Write): Step {
    return this.#step([path], [], write);
  }

  /** For an overwrite or a deletion, of a file or of a folder and all in it. Throws if that could not be undone. */
  willDestroy(path: string, write?: Write): Step {
    return this.#step([], treeOf(path), write);
  }

  willCopy(from: string, to: string): Step {
    return this.#step([], placed(treeOf(from), from, to));
  }

  willMove(from: string, to: string): Step {
    const moving = treeOf(from);
    const step = this.#step(moving, placed(moving, from, to));
    const uncopied = moving.filter((path) => this.#withoutCopy.has(path));
    for (const path of placed(uncopied, from, to)) this.#withoutCopy.add(path);
    return step;
  }

  /** For a file that was announced when it was opened, and may have been renamed since. */
  willWriteTo(fd: number): Step {
    const path = this.#byInode.get(fstatSync(fd).ino);
    return this.#step(path ? [path] : [], []);
  }

  covers(path: string): boolean {
    return this.#watched.has(path);
  }

  /** Ends the steps that are still open. Returns the paths that may have changed. */
  end(): string[] {
    const notes = Array.from(this.#watched, ([path, watched]): Note => {
      while (watched.open > 0) this.#finish(path);
      const after = this.#copies.entryAt(path, { keep: false });
      return { path, after, uncertain: watched.uncertain || stampOf(statsOf(path)) !== watched.stamp || undefined };
    });
    this.#copies.append(this.#log, notes);
    return notes.map(({ path }) => path);
  }

  #step(changed: string[], destroyed: string[], write?: Write): Step {
    const paths = new Set([...changed, ...destroyed]);
    // The folders that are missing above a path will be made with it.
    for (const path of paths) if (!statsOf(dirname(path))) paths.add(dirname(path));
    const notes = Array.from(paths, (path) =>
      this.#begin(path, path === (changed[0] ?? destroyed[0]) ? write : undefined),
    );
    const done = (): void => {
      const outcomes = [...paths].flatMap((path) => this.#finish(path));
      try {
        this.#copies.append(this.#log, outcomes);
      } catch {
        // The step has not failed for that. These notes matter only after a crash, and `end` repeats the doubts.
      }
    };
    try {
      this.#append(notes.flat());
      const doomed = destroyed.find((path) => this.#withoutCopy.has(path) && statsOf(path));
      if (doomed && !this.#approved) throw refusal(doomed);
    } catch (error) {
      done();
      throw error;
    }
    return { [Symbol.dispose]: done };
  }

  /** A path whose first note was not written must get one at the next step. */
  #append(notes: Note[]): void {
    try {
      this.#copies.append(this.#log, notes);
    } catch (error) {
      for (const { path, before } of notes) if (before !== undefined) this.#watched.delete(path);
      throw error;
    }
  }

  #begin(path: string, write: Write | undefined): Note[] {
    const stats = statsOf(path);
    const found = stampOf(stats);
    const note: Note = { path };
    const watched = this.#watched.get(path) ?? { stamp: found, steps: 0, open: 0 };
    if (!this.#watched.has(path)) {
      this.#watched.set(path, watched);
      Object.assign(note, { before: this.#copies.entryAt(path, { keep: true }), found });
      if (hasNoCopy(note.before)) this.#withoutCopy.add(path);
    }
    if (watched.open++ > 0) {
      watched.size = undefined;
      return [];
    }
    if (watched.stamp !== found) watched.uncertain = true;
    watched.size = write && write.bytes + (write.append ? (stats?.size ?? 0) : 0);
    if (watched.steps++ > STEPS_LOGGED) return [];
    // An empty file or folder holds nobody's work.
    const outcomes = [found, ...(stats ? [] : ["0 ", FOLDER]), ...(write ? [`${watched.size} `] : [])];
    return [{ ...note, left: watched.steps > STEPS_LOGGED ? [] : outcomes, uncertain: watched.uncertain }];
  }

  #finish(path: string): Note[] {
    const watched = this.#watched.get(path);
    if (!watched || --watched.open > 0) return [];
    const stats = statsOf(path);
    const stamp = stampOf(stats);
    if (stamp !== watched.stamp && watched.size !== undefined && stats?.size !== watched.size) watched.uncertain = true;
    watched.stamp = stamp;
    if (stats) this.#byInode.set(stats.ino, path);
    return watched.steps > STEPS_LOGGED ? [] : [{ path, left: [stamp], uncertain: watched.uncertain }];
  }
}

/** Notes how paths are now, for work that was cut off before it could. */
export function noteOutcomes(copies: Copies, log: string, paths: string[]): void {
  const notes = paths.map((path) => ({
    path,
    after: copies.entryAt(path, { keep: false }),
    found: stampOf(statsOf(path)),
  }));
  copies.append(log, notes);
}

/** Tells that a path has changed, without reading it. It starts with a file's size. */
function stampOf(stats: Stats | undefined): string {
  if (!stats) return MISSING;
  return stats.isDirectory() ? FOLDER : `${stats.size} ${stats.mtimeMs} ${stats.ino} ${stats.mode}`;
}

function refusal(path: string): Error {
  return new Error(
    `${basename(path)} was left as it is, because no version of it can be kept for undo (at most ${LARGEST_COPY / 2 ** 20} MB ` +
      `a file and ${ALL_COPIES / 2 ** 30} GB in all). Use another name, or delete it with rm, which asks for a go-ahead.`,
  );
}

function placed(paths: string[], from: string, to: string): string[] {
  return paths.map((path) => to + path.slice(from.length));
}

function treeOf(root: string): string[] {
  const paths = [root];
  if (statsOf(root)?.isDirectory()) walk(root, (path) => paths.push(path));
  return paths;
}
