import { existsSync } from "node:fs";
import { join } from "node:path";
import { unlessThrown } from "../problem.ts";
import type { Leftovers, RestoreOptions } from "./change.ts";
import { Copies, statsOf, walk } from "./copies.ts";
import { Marks } from "./marks.ts";
import { noteOutcomes, Recorder, type Write } from "./recorder.ts";
import { Restore } from "./restore.ts";
import { type RunningCommand, Snapshot } from "./snapshot.ts";

/** All that the versions thread can be asked to do. */
export class Tracker {
  readonly #copies: Copies;
  readonly #marks: Marks;
  readonly #root: string;
  readonly #recorders = new Map<string, Recorder>();
  #loaded: Snapshot | undefined;

  constructor({ dir, root }: { dir: string; root: string }) {
    this.#copies = new Copies(dir);
    this.#marks = new Marks(dir);
    this.#root = root;
  }

  willDestroy(id: string, log: string, path: string, approved: boolean, write?: Write): void {
    const paths = new Set([path]);
    // A write to a file with hard links changes it under all of its names.
    const file = statsOf(path);
    if (file?.isFile() && file.nlink > 1) {
      walk(this.#root, (other, { ino, dev }) => ino === file.ino && dev === file.dev && paths.add(other));
    }
    this.#marks.warnOthers();
    this.#loaded?.catchUpOn([...paths], log);
    const recorder = new Recorder(this.#copies, log, approved);
    this.#recorders.set(id, recorder);
    for (const each of paths) recorder.willDestroy(each, write);
  }

  begin(running: RunningCommand): void {
    this.#snapshot.begin(running);
  }

  /** Ends either of the two above. */
  end(id: string, isInTurn = false): void {
    const recorder = this.#recorders.get(id);
    this.#recorders.delete(id);
    if (recorder) this.#ownUp(recorder.end());
    else this.#loaded?.end(id, isInTurn);
  }

  /** Nothing needs to wait for this. If it fails, the next command's start tries again, and reports it. */
  saveSnapshot(): void {
    unlessThrown(() => this.#loaded?.save());
  }

  /** Leaves it to a process that is running a command, whose changes a scan from here would make uncertain. */
  catchUp(): void {
    const others = this.#marks.others();
    if (others.length === 0 || others.some(({ isAlive }) => !isAlive)) this.#snapshot.catchUp();
  }

  /** Completes a log whose work was cut off. */
  settle(log: string): void {
    if (this.#marks.others().some((mark) => mark.log === log)) this.catchUp();
    const open = this.#copies.changesOf(log).flatMap(({ path, after }) => (after === undefined ? path : []));
    noteOutcomes(this.#copies, log, open);
  }

  restore(log: string, options: RestoreOptions): Leftovers {
    // What a command has done so far is to be named, even if its process seems to live.
    const marked = [...this.#marks.others().map((mark) => mark.log), ...(this.#loaded?.logs ?? [])];
    if (marked.includes(log)) this.#snapshot.catchUp();
    this.settle(log);
    const changes = this.#copies.changesOf(log);
    const paths = changes.map(({ path }) => path);
    this.#marks.warnOthers();
    this.#loaded?.catchUpOn(paths, options.into);
    const leftovers = new Restore(this.#copies, changes, options).run();
    this.#ownUp(paths);
    return leftovers;
  }

  prune(before: number): void {
    const snapshot = existsSync(join(this.#copies.dir, "snapshot.json")) ? this.#snapshot : undefined;
    this.#copies.prune(before, snapshot?.entries ?? []);
    snapshot?.retryMissingCopies();
    snapshot?.save();
  }

  /** Keeps changes that were logged in another way from counting as a running command's. */
  #ownUp(paths: string[]): void {
    this.#loaded?.accept(paths);
    this.#marks.warnOthers();
  }

  get #snapshot(): Snapshot {
    this.#loaded ??= new Snapshot(this.#copies, this.#marks, this.#root, (path) =>
      this.#recorders.values().some((recorder) => recorder.covers(path)),
    );
    return this.#loaded;
  }
}
