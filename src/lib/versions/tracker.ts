import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Leftovers, RestoreOptions } from "./change.ts";
import { Copies, statsOf, walk } from "./copies.ts";
import { noteOutcomes, Recorder } from "./recorder.ts";
import { restore } from "./restore.ts";
import { type RunningCommand, Snapshot } from "./snapshot.ts";

/** All that the versions thread can be asked to do. */
export class Tracker {
  readonly #copies: Copies;
  readonly #root: string;
  readonly #recorders = new Map<string, Recorder>();
  #loaded: Snapshot | undefined;

  constructor({ dir, root }: { dir: string; root: string }) {
    this.#copies = new Copies(dir);
    this.#root = root;
  }

  willDestroy(id: string, log: string, path: string, approved: boolean): void {
    const recorder = new Recorder(this.#copies, log, approved);
    this.#recorders.set(id, recorder);
    recorder.willDestroy(path);
    // A write to a file with hard links changes it under all of its names.
    const file = statsOf(path);
    if (!file?.isFile() || file.nlink === 1) return;
    walk(this.#root, (other, { ino, dev }) => {
      if (ino === file.ino && dev === file.dev) recorder.willDestroy(other);
    });
  }

  begin(running: RunningCommand): void {
    this.#snapshot.begin(running);
  }

  /** Ends either of the two above. */
  end(id: string): void {
    const paths = this.#recorders.get(id)?.end() ?? [];
    this.#recorders.delete(id);
    this.#loaded?.accept(paths);
    this.#loaded?.end(id);
  }

  /** Nothing needs to wait for this. If it fails, the next command's start tries again, and reports it. */
  saveSnapshot(): void {
    try {
      this.#loaded?.save();
    } catch {}
  }

  catchUp(): void {
    this.#snapshot.catchUp();
  }

  /** Completes a log whose work was cut off, or is still going on. */
  settle(log: string): void {
    if (readdirSync(join(this.#copies.dir, "open")).some((name) => name.startsWith(`${log}.`))) this.catchUp();
    const open = this.#copies.changesOf(log).flatMap(({ path, after }) => (after === undefined ? path : []));
    noteOutcomes(this.#copies, log, open);
  }

  restore(log: string, { into }: RestoreOptions): Leftovers {
    this.settle(log);
    const changes = this.#copies.changesOf(log);
    const recorder = new Recorder(this.#copies, into, true);
    for (const { path } of changes) recorder.willChange(path);
    const leftovers = restore(this.#copies, changes);
    recorder.end();
    this.#loaded?.accept(changes.map(({ path }) => path));
    return leftovers;
  }

  prune(before: number): void {
    const snapshot = existsSync(join(this.#copies.dir, "snapshot.json")) ? this.#snapshot : undefined;
    this.#copies.prune(before, snapshot?.entries ?? []);
    snapshot?.retryMissingCopies();
    snapshot?.save();
  }

  get #snapshot(): Snapshot {
    this.#loaded ??= new Snapshot(this.#copies, this.#root, (path) =>
      this.#recorders.values().some((recorder) => recorder.covers(path)),
    );
    return this.#loaded;
  }
}
