import type { Store } from "./store.ts";

/** Adds one to a stored count and returns it. Processes that count together each get a number of their own. */
export async function countUp(store: Store, key: string): Promise<number> {
  const { used } = await store.db
    .insertInto("counters")
    .values({ key, used: 1 })
    .onConflict((conflict) => conflict.column("key").doUpdateSet((row) => ({ used: row("counters.used", "+", 1) })))
    .returning("used")
    .executeTakeFirstOrThrow();
  return used;
}

export async function countOf(store: Store, key: string): Promise<number> {
  const row = await store.db.selectFrom("counters").select("used").where("key", "=", key).executeTakeFirst();
  return row?.used ?? 0;
}
