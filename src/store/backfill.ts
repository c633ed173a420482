import { Setting } from "./settings.ts";
import type { Store } from "./store.ts";

const BATCH = 250;

/**
 * Derives something from the rows that were there before a release began to keep it, a batch at a time, so that an
 * upgrade does not hold up the start. Later rows are the business of whoever writes them.
 *
 * The function that it returns does one batch, and says whether more is left. `work` may meet a row that is done.
 */
export function backfill(
  store: Store,
  name: string,
  table: "inbox" | "turns",
  work: (after: number, upTo: number) => Promise<void>,
): () => Promise<boolean> {
  const key = `backfill/${name}`;
  /** The rows up to this id are still to do. Newest first, since those are wanted soonest. */
  const left = new Setting<number>(store, key);
  return async () => {
    if ((await left.get()) === 0) return false;
    return store.exclusively(key, async () => {
      const newest = store.db.selectFrom(table).select("id").orderBy("id", "desc").limit(1);
      const upTo = (await left.get()) ?? (await newest.executeTakeFirst())?.id ?? 0;
      const after = Math.max(0, upTo - BATCH);
      await work(after, upTo);
      await left.set(after);
      return after > 0;
    });
  };
}
