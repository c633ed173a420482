import type { Store } from "./store.ts";

/** One stored value. Each feature names and types its own. */
export class Setting<Value> {
  readonly #store: Store;
  readonly #key: string;

  constructor(store: Store, key: string) {
    this.#store = store;
    this.#key = key;
  }

  async get(): Promise<Value | undefined> {
    const row = await this.#store.db
      .selectFrom("settings")
      .select("value")
      .where("key", "=", this.#key)
      .executeTakeFirst();
    return row && JSON.parse(row.value);
  }

  async set(value: Value): Promise<void> {
    await this.#store.upsert("settings", "key", { key: this.#key, value: JSON.stringify(value) });
  }
}
