import { basename, dirname } from "node:path";
import { ALL_COPIES, hasNoCopy, LARGEST_COPY, type Note } from "./change.ts";
import { type Copies, statsOf, walk } from "./copies.ts";

/** Keeps versions for work that says which paths it is about to change. Paths have no links above them. */
export class Recorder {
  readonly #copies: Copies;
  readonly #log: string;
  readonly #approved: boolean;
  readonly #noted = new Set<string>();
  readonly #withoutCopy = new Set<string>();

  /** Only `approved` work may destroy what there is no copy of. */
  constructor(copies: Copies, log: string, approved: boolean) {
    this.#copies = copies;
    this.#log = log;
    this.#approved = approved;
  }

  /** For a change that loses nothing, such as an append. */
  willChange(path: string): void {
    this.#note([path]);
  }

  /** For an overwrite or a deletion, of a file or of a folder and all in it. Throws if that could not be undone. */
  willDestroy(path: string): void {
    this.#requireCopies(treeOf(path));
  }

  willCopy(from: string, to: string): void {
    this.#requireCopies(treeOf(from).map((path) => to + path.slice(from.length)));
  }

  willMove(from: string, to: string): void {
    this.willCopy(from, to);
    const moving = treeOf(from);
    this.#note(moving);
    for (const path of moving) if (this.#withoutCopy.has(path)) this.#withoutCopy.add(to + path.slice(from.length));
  }

  covers(path: string): boolean {
    return this.#noted.has(path);
  }

  /** Returns the paths that may have changed. */
  end(): string[] {
    const paths = [...this.#noted];
    noteOutcomes(this.#copies, this.#log, paths);
    return paths;
  }

  #requireCopies(paths: string[]): void {
    this.#note(paths);
    const doomed = paths.find((path) => this.#withoutCopy.has(path) && statsOf(path));
    if (!doomed || this.#approved) return;
    throw new Error(
      `${basename(doomed)} was left as it is, because no version of it can be kept for undo (at most ${LARGEST_COPY / 2 ** 20} MB ` +
        `a file and ${ALL_COPIES / 2 ** 30} GB in all). Use another name, or delete it with rm, which asks for a go-ahead.`,
    );
  }

  #note(paths: string[]): void {
    const notes: Note[] = [];
    for (const first of paths) {
      // The folders that are missing above it will be made with it.
      for (let path = first; !this.#noted.has(path) && (path === first || !statsOf(path)); path = dirname(path)) {
        const before = this.#copies.entryAt(path, { keep: true });
        this.#noted.add(path);
        if (hasNoCopy(before)) this.#withoutCopy.add(path);
        notes.push({ path, before });
      }
    }
    this.#copies.append(this.#log, notes);
  }
}

export function noteOutcomes(copies: Copies, log: string, paths: string[]): void {
  const notes = paths.map((path) => ({ path, after: copies.entryAt(path, { keep: false }) }));
  copies.append(log, notes);
}

function treeOf(root: string): string[] {
  const paths = [root];
  if (statsOf(root)?.isDirectory()) walk(root, (path) => paths.push(path));
  return paths;
}
