// Keeps the channels that `history.channels` lists, and their public threads, in the `history` table. What is written
// while the bot listens is stored as it comes. Sweeps read back through the rest, newest first, and resume after a restart.
import type { Selectable } from "kysely";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { Place, Remark } from "../../core/chat/surface.ts";
import type { Core } from "../../core/core.ts";
import { messageKey } from "../../core/inbox/input.ts";
import { HOUR } from "../../lib/time.ts";
import { inGroupsOf, type Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { ROWS_AT_ONCE, storable, termsFor } from "./rows.ts";

type Stored = Selectable<Tables["places"]>;

interface Progress {
  /** Everything up to this message has been read. */
  upTo?: string;
  /** The sweep under way began at `from`, and has come down to `before`. */
  sweep?: { from: string; before: string };
}

/** A row's id counts from here in steps of time, so that ids are in order of time and apart from those of turns. */
const FIRST_ID = -(2 ** 53) + 1;
const IDS_PER_MS = 2048;

export class Places {
  readonly #core: Core<"chat">;
  /** Whether each author has access, as of this hour. */
  readonly #admitted = new Map<string, boolean>();
  #sweptAt: number | undefined;
  #closed = false;

  constructor(core: Core<"chat">) {
    this.#core = core;
  }

  async keep(place: Place, remarks: Remark[]): Promise<void> {
    const { store, secrets } = this.#core;
    const conversation = this.#idOf(place);
    const said = [];
    for (const remark of remarks) {
      const { id, at, author, text } = remark;
      const words = { speaker: storable(author.name), text: storable(secrets.redact(text)) };
      said.push({ ...words, source: messageKey(id), at, untrusted: Number(!(await this.#isTrusted(remark))) });
    }
    const rows = said.map((row) => ({ ...row, conversation, turn: 0, terms: termsFor(row.speaker, row.text) }));
    await store.exclusively("places", async () => {
      await this.#note(place);
      for (const some of inGroupsOf(ROWS_AT_ONCE, rows)) await this.#write(some);
    });
  }

  /** Does nothing until a sweep is due. */
  async sweep(): Promise<void> {
    const { surface, config, clock, log } = this.#core;
    const isFirst = this.#sweptAt === undefined;
    if (!surface.placesIn || (!isFirst && clock() < (this.#sweptAt ?? 0) + HOUR)) return;
    this.#admitted.clear();
    const { channels } = config.history;
    const known = await this.#core.store.db.selectFrom("places").selectAll().execute();
    const isIn = (channel: string, place: Stored): boolean => place.channel === channel || place.parent === channel;
    for (const place of known) if (!channels.some((channel) => isIn(channel, place))) await this.#forget(place);

    const due: Place[] = [];
    for (const channel of channels) {
      const places = await surface.placesIn(channel);
      if (!places) {
        if (isFirst) log.warn(`history.channels: the bot cannot read ${channel}. Run roundtable doctor.`);
        continue;
      }
      const left = new Map(known.filter((place) => isIn(channel, place)).map((place) => [place.channel, place]));
      for (const { newest, ...place } of places) {
        const { upTo, sweep }: Progress = JSON.parse(left.get(place.channel)?.progress ?? "{}");
        left.delete(place.channel);
        await this.#note(place);
        // The latest page is read again after a start, since that is where most edits in the meantime are.
        if (!upTo || sweep || surface.isAfter(newest ?? "0", upTo) || (isFirst && !place.parent)) due.push(place);
      }
      for (const deleted of left.values()) await this.#forget(deleted);
    }
    for (const place of due) {
      await this.#readBack(place).catch((error: unknown) => {
        log.warn({ err: error }, `the past of #${place.name} was not read, and is tried again in an hour`);
      });
    }
    this.#sweptAt = clock();
  }

  close(): void {
    this.#closed = true;
  }

  async #readBack(place: Place): Promise<void> {
    const { store, surface } = this.#core;
    const id = this.#idOf(place);
    const stored = await store.db.selectFrom("places").select("progress").where("id", "=", id).executeTakeFirst();
    let { upTo, sweep }: Progress = JSON.parse(stored?.progress ?? "{}");
    // A sweep that was cut off is followed by one for what has been written since it began.
    for (let sweeps = sweep ? 2 : 1; sweeps > 0 && surface.pastOf && !this.#closed; ) {
      const { remarks, newest, oldest = "0", isLast } = await surface.pastOf(place.channel, sweep?.before);
      await this.keep(place, remarks.toReversed());
      sweep = { from: sweep?.from ?? newest ?? "0", before: oldest };
      if (isLast || (upTo && !surface.isAfter(oldest, upTo))) {
        [upTo, sweep] = [sweep.from, undefined];
        sweeps--;
      }
      const progress = JSON.stringify({ upTo, sweep });
      await store.db.updateTable("places").set({ progress }).where("id", "=", id).execute();
    }
  }

  /** A message that is stored already is brought up to date, unless it has been deleted meanwhile. */
  async #write(rows: Omit<Tables["history"], "id">[]): Promise<void> {
    const { db } = this.#core.store;
    const sources = rows.map(({ source }) => source);
    const stored = db.selectFrom("history").select(["id", "source", "text", "turn"]).where("source", "in", sources);
    const known = new Map((await stored.execute()).flatMap((row) => (row.turn === 0 ? [[row.source, row]] : [])));
    for (const row of rows) {
      const old = known.get(row.source);
      if (old) {
        if (old.text && old.text !== row.text)
          await db.updateTable("history").set(row).where("id", "=", old.id).execute();
        continue;
      }
      // Discord's ids end in a counter, which keeps the messages of one millisecond in order.
      const counter = Number(BigInt(row.source.replace(/\D/g, "")) % BigInt(IDS_PER_MS));
      for (let id = FIRST_ID + row.at * IDS_PER_MS + counter; ; id++) {
        const insert = db.insertInto("history").values({ ...row, id });
        if (
          await insert
            .onConflict((conflict) => conflict.doNothing())
            .returning("id")
            .executeTakeFirst()
        )
          break;
      }
    }
  }

  async #note(place: Place): Promise<void> {
    const name = storable(place.name);
    await this.#core.store.db
      .insertInto("places")
      .values({ id: this.#idOf(place), channel: place.channel, parent: place.parent, name, progress: "{}" })
      .onConflict((conflict) => conflict.column("id").doUpdateSet({ name }).where("places.name", "!=", name))
      .execute();
  }

  #forget({ id }: Stored): Promise<void> {
    const { store } = this.#core;
    return store.exclusively("places", async () => {
      await store.db.deleteFrom("history").where("conversation", "=", id).execute();
      await store.db.deleteFrom("places").where("id", "=", id).execute();
    });
  }

  /** Anyone on the server may write in such a channel. Only those with access are believed. */
  async #isTrusted({ author, automatic }: Remark): Promise<boolean> {
    if (automatic) return false;
    const isAdmitted = this.#admitted.get(author.id) ?? (await this.#core.surface.admit(author)) !== undefined;
    this.#admitted.set(author.id, isAdmitted);
    return isAdmitted;
  }

  #idOf({ channel }: Place): string {
    return `${this.#core.surface.name}:=${channel}`;
  }
}

/** Whether some place's past has never been read to its beginning. */
export async function isAnyUnread({ db }: Store): Promise<boolean> {
  const unread = db.selectFrom("places").select("id").where("progress", "not like", '%"upTo"%');
  return (
    (await unread
      .where((row) => row.or([row("parent", "is", null), row("progress", "!=", "{}")]))
      .limit(1)
      .executeTakeFirst()) !== undefined
  );
}

export function isPlace({ id }: Conversation): boolean {
  return /^[^:]*:=/.test(id);
}

/** So that the surface can be asked who may read it. Nobody answers there, so it has no host. */
export function asConversation({ id, channel, name }: Stored): Conversation {
  return {
    id,
    kind: "thread",
    host: null,
    channel,
    parent: null,
    title: name,
    opener: null,
    anchor: null,
    person: null,
    scope: {},
  };
}
