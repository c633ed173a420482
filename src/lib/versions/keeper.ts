import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Leftovers } from "./change.ts";
import { Copies, statsOf, walk } from "./copies.ts";
import { noteOutcomes, Recorder } from "./recorder.ts";
import { restore } from "./restore.ts";
import { Survey, type Watch } from "./survey.ts";

/** All that the versions thread can be asked to do. */
export class Keeper {
  readonly #copies: Copies;
  readonly #root: string;
  readonly #recorders = new Map<string, Recorder>();
  #loaded: Survey | undefined;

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

  begin(watch: Watch): void {
    this.#survey.begin(watch);
  }

  /** Ends either of the two above. */
  end(id: string): void {
    const paths = this.#recorders.get(id)?.end() ?? [];
    this.#recorders.delete(id);
    this.#loaded?.accept(paths);
    this.#loaded?.end(id);
  }

  /** Nothing needs to wait for this. If it fails, the next command's start tries again, and reports it. */
  saveSurvey(): void {
    try {
      this.#loaded?.save();
    } catch {}
  }

  catchUp(): void {
    this.#survey.catchUp();
  }

  /** Completes a log whose work was cut off, or is still going on. */
  settle(log: string): void {
    if (readdirSync(join(this.#copies.dir, "open")).some((name) => name.startsWith(`${log}.`))) this.catchUp();
    const open = this.#copies.changesOf(log).filter(({ after }) => after === undefined);
    noteOutcomes(
      this.#copies,
      log,
      open.map(({ path }) => path),
    );
  }

  restore(log: string): Leftovers {
    this.settle(log);
    const changes = this.#copies.changesOf(log);
    const leftovers = restore(this.#copies, changes);
    this.#loaded?.accept(changes.map(({ path }) => path));
    return leftovers;
  }

  prune(before: number): void {
    const survey = existsSync(join(this.#copies.dir, "survey.json")) ? this.#survey : undefined;
    this.#copies.prune(before, survey?.entries ?? []);
    survey?.retryMissingCopies();
    survey?.save();
  }

  get #survey(): Survey {
    this.#loaded ??= new Survey(this.#copies, this.#root, (path) =>
      this.#recorders.values().some((recorder) => recorder.covers(path)),
    );
    return this.#loaded;
  }
}
