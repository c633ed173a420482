import { sql } from "kysely";
import { inGroupsOf, type Store } from "../../store/store.ts";
import { isAfter } from "./history.ts";

interface Cursor {
  /** Everything in the channel up to this message has been handled. */
  message: string;
  /** Why the newest message from a person started nothing. */
  unheard: string | null;
}

const CHANNELS_PER_QUERY = 5000;

/** How far each channel has been read. */
export class Cursors {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  get(channel: string): Promise<Cursor | undefined> {
    return this.#store.db.selectFrom("cursors").selectAll().where("channel", "=", channel).executeTakeFirst();
  }

  /** Those of the channels that hold a message which has not been handled. */
  async behind<Channel extends { id: string; lastMessageId: string | null }>(channels: Channel[]): Promise<Channel[]> {
    const read = new Map<string, string>();
    for (const some of inGroupsOf(CHANNELS_PER_QUERY, channels)) {
      const ids = some.map(({ id }) => id);
      const rows = await this.#store.db.selectFrom("cursors").selectAll().where("channel", "in", ids).execute();
      for (const { channel, message } of rows) read.set(channel, message);
    }
    return channels.filter(({ id, lastMessageId }) => isAfter(lastMessageId ?? "0", read.get(id) ?? "0"));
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
