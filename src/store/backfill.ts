import { Setting } from "./settings.ts";
import type { Store } from "./store.ts";

const BATCH = 250;

/**
 * Derives something from the rows that were there before a release began to keep it, a batch at a time, so that an
 * upgrade does not hold up the start. Later rows are the business of whoever writes them.
 */
export class Backfill {
  readonly #store: Store;
  readonly #name: string;
  readonly #table: "inbox" | "turns";
  /** The rows up to this id are still to do. Newest first, since those are wanted soonest. */
  readonly #left: Setting<number>;
  readonly #work: (after: number, upTo: number) => Promise<void>;

  constructor(
    store: Store,
    name: string,
    table: "inbox" | "turns",
    work: (after: number, upTo: number) => Promise<void>,
  ) {
    this.#store = store;
    this.#name = `backfill/${name}`;
    this.#table = table;
    this.#left = new Setting(store, this.#name);
    this.#work = work;
  }

  /** Returns whether more is left. `work` may meet a row that has been dealt with. */
  async step(): Promise<boolean> {
    if ((await this.#left.get()) === 0) return false;
    return this.#store.exclusively(this.#name, async () => {
      const newest = this.#store.db.selectFrom(this.#table).select("id").orderBy("id", "desc").limit(1);
      const upTo = (await this.#left.get()) ?? (await newest.executeTakeFirst())?.id ?? 0;
      const after = Math.max(0, upTo - BATCH);
      await this.#work(after, upTo);
      await this.#left.set(after);
      return after > 0;
    });
  }
}
