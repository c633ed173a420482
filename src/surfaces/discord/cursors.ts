import { sql } from "kysely";
import type { Store } from "../../store/store.ts";

interface Cursor {
  /** Everything in the channel up to this message has been handled. */
  message: string;
  /** Why the newest message from a person started nothing. */
  unheard: string | null;
}

/** How far each channel has been read. */
export class Cursors {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  get(channel: string): Promise<Cursor | undefined> {
    return this.#store.db.selectFrom("cursors").selectAll().where("channel", "=", channel).executeTakeFirst();
  }

  /** Never moves back. `unheard` stays as it is when left out. */
  async advance(channel: string, message: string, unheard?: string | null): Promise<void> {
    const furthest = sql<string>`
      case when cast(cursors.message as bigint) > cast(excluded.message as bigint)
      then cursors.message else excluded.message end`;
    await this.#store.db
      .insertInto("cursors")
      .values({ channel, message, unheard })
      .onConflict((conflict) => conflict.column("channel").doUpdateSet({ message: furthest, unheard }))
      .execute();
  }
}
