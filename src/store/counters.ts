import type { Store } from "./store.ts";

/** Adds to a stored count and returns it. Processes that count together each get a number of their own. */
export async function countUp(store: Store, key: string, amount = 1): Promise<number> {
  const { used } = await store.db
    .insertInto("counters")
    .values({ key, used: amount })
    .onConflict((conflict) =>
      conflict.column("key").doUpdateSet((row) => ({ used: row("counters.used", "+", amount) })),
    )
    .returning("used")
    .executeTakeFirstOrThrow();
  return used;
}

/** Of several keys, the sum. */
export async function countOf(store: Store, ...keys: string[]): Promise<number> {
  const rows = await store.db.selectFrom("counters").select("used").where("key", "in", keys).execute();
  return rows.reduce((sum, { used }) => sum + used, 0);
}
