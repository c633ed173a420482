// Keeps the stored documents as the folders are. Whatever is cut off is found to differ again, so nothing needs resuming.
import { join } from "node:path";
import type { Basics } from "../../core/core.ts";
import { atMost } from "../../lib/async.ts";
import { count } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { lockFile } from "../../store/backends/sqlite.ts";
import { applyChanges, BLOCK_SIZE, type Change, type Known } from "./blocks.ts";
import { collectionsOf } from "./collections.ts";
import { type File, filesOf } from "./files.ts";
import { readDocument } from "./reading.ts";
import { leftToRead, notRead } from "./status.ts";

/** After this long, a round stores what it has read, and the folders are listed again. */
const ROUND = 3 * SECOND;
/** A larger file may take many seconds, so it is read beside the others, and one at a time. */
const SMALL_FILE = 2 ** 20;
const MOST_TRIES = 3;

interface Large {
  key: string;
  done: Promise<unknown>;
  read?: Change[];
}

const keyOf = ({ collection, path }: Pick<File, "collection" | "path">): string => `${collection}/${path}`;

export class Sync {
  readonly #core: Basics;
  readonly #signal: AbortSignal;
  #lock: { release(): void } | undefined;
  /** Of the files that were there when last nothing was left to do. */
  #stamps: Map<string, string> | undefined;
  #large: Large | undefined;
  #left = 0;
  /** How often each version of a file has failed in this process, for a reason that may pass. */
  readonly #failures = new Map<string, number>();

  constructor(core: Basics, signal: AbortSignal) {
    this.#core = core;
    this.#signal = signal;
  }

  /** The bot and the console may both be running. The first to ask does the work for as long as it runs. */
  get isWriter(): boolean {
    if (!this.#signal.aborted) this.#lock ??= lockFile(join(this.#core.config.dataDir, "knowledge.lock"));
    return this.#lock !== undefined;
  }

  /** Returns whether more is left. */
  async round(): Promise<boolean> {
    const { config, store } = this.#core;
    const files = new Map<string, File>();
    for (const collection of collectionsOf(config)) {
      for (const file of await filesOf(config, collection)) files.set(keyOf(file), file);
    }
    const isAsLast =
      this.#stamps?.size === files.size &&
      files.entries().every(([key, { stamp }]) => this.#stamps?.get(key) === stamp);
    if (isAsLast && !this.#large) return false;
    this.#stamps = undefined;

    const read = this.#large?.read;
    if (read) {
      this.#large = undefined;
      // It may have been deleted meanwhile, and so may what it was to replace.
      const known = await this.#known();
      const changes = read.flatMap(({ now }) =>
        now && files.has(keyOf(now)) ? { now, old: known.get(keyOf(now)) } : [],
      );
      await applyChanges(store, changes, this.#signal);
    }
    const known = await this.#known();
    const gone = [...known].flatMap(([key, old]) => (files.has(key) ? [] : { old }));
    await applyChanges(store, gone, this.#signal);

    const blockOf = (file: File): number => known.get(keyOf(file))?.block ?? 0;
    // What someone has just saved does not wait behind a long first reading.
    const age = (file: File): number => Math.floor(-file.changedAt / (2 * ROUND));
    const due = [...files.values()]
      .filter((file) => known.get(keyOf(file))?.stamp !== file.stamp && this.#failuresOf(file) < MOST_TRIES)
      .sort((a, b) => age(a) - age(b) || blockOf(a) - blockOf(b));
    await this.#report(due);
    const left = await this.#readSome(due, known);
    await this.#report(left);
    if (due.length === 0) this.#stamps = new Map(files.entries().map(([key, { stamp }]) => [key, stamp]));
    return left.length > 0;
  }

  close(): void {
    this.#lock?.release();
    this.#lock = undefined;
  }

  /** Returns those that are left. */
  async #readSome(due: File[], known: Map<string, Known>): Promise<File[]> {
    const until = performance.now() + ROUND;
    const left: File[] = [];
    let batch: Change[] = [];
    let size = 0;
    for (const file of due) {
      const old = known.get(keyOf(file));
      if (file.size > SMALL_FILE) this.#large ??= this.#begin(file, old);
      if (file.size > SMALL_FILE || keyOf(file) === this.#large?.key || performance.now() > until) {
        left.push(file);
        continue;
      }
      const changes = await this.#read(file, old);
      batch.push(...changes);
      size += changes[0]?.now?.passages.length || 1;
      if (size < BLOCK_SIZE) continue;
      await applyChanges(this.#core.store, batch, this.#signal);
      [batch, size] = [[], 0];
    }
    await applyChanges(this.#core.store, batch, this.#signal);
    if (this.#large) await atMost(Math.max(0, until - performance.now()), this.#large.done);
    return left;
  }

  #begin(file: File, old: Known | undefined): Large {
    const reading = this.#read(file, old).catch(() => []);
    const large: Large = { key: keyOf(file), done: reading.then((read) => Object.assign(large, { read })) };
    return large;
  }

  /** A file that was only touched, or restored from a backup, is no change. */
  async #read(file: File, old: Known | undefined): Promise<Change[]> {
    const { store, secrets, log } = this.#core;
    const now = await readDocument(file, { secrets, signal: this.#signal, known: old?.digest });
    if (now?.problem) log.warn(`knowledge: ${notRead(keyOf(file), now.problem)}`);
    if (now?.stamp === "") this.#failures.set(keyOf(file) + file.stamp, this.#failuresOf(file) + 1);
    if (now) return [{ old, now }];
    await store.db
      .updateTable("documents")
      .set({ stamp: file.stamp })
      .where("id", "=", old?.id ?? 0)
      .execute();
    return [];
  }

  #failuresOf(file: File): number {
    return this.#failures.get(keyOf(file) + file.stamp) ?? 0;
  }

  async #known(): Promise<Map<string, Known>> {
    const select = this.#core.store.db.selectFrom("documents");
    const rows = await select.select(["id", "collection", "path", "stamp", "digest", "block"]).execute();
    return new Map(rows.map((row) => [keyOf(row), row]));
  }

  async #report(left: File[]): Promise<void> {
    const { store, log } = this.#core;
    const amounts = [...Map.groupBy(left, ({ collection }) => collection)].map(
      ([name, { length }]): [string, number] => [name, length],
    );
    const setting = leftToRead(store);
    if (JSON.stringify((await setting.get()) ?? []) !== JSON.stringify(amounts)) await setting.set(amounts);
    if (left.length !== this.#left)
      log.info(`knowledge: ${left.length > 0 ? `${count(left.length, "file")} to read` : "up to date"}`);
    this.#left = left.length;
  }
}
