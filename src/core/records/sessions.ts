import type { Expression } from "kysely";
import type { Speaker } from "../../lib/access.ts";
import type { Level } from "../../lib/levels.ts";
import { COMPACTION, keptFrom, type StoredEntry, Transcript } from "../../pi/transcript.ts";
import { countOf, countUp } from "../../store/counters.ts";
import type { Store } from "../../store/store.ts";
import { type Input, isFromGuest } from "../inbox/input.ts";

/** A feature adds the keys that are its own. */
export interface SessionState {
  /** The key of the provider's prompt cache. */
  uuid: string;
  /** The level that the previous turn wanted, before it was fitted to a model. */
  level?: Level;
  /** The share of the model's window that the last request filled. */
  contextUse?: number;
  /** It has never held untrusted text, nor anything from a session that has. */
  clean?: boolean;
}

export interface Session {
  id: number;
  conversation: string;
  agent: string;
  state: SessionState;
}

export interface OpenSession {
  session: Session;
  transcript: Transcript;
}

const FORGOTTEN_BY_ALL = "forgotten/all";
/** Follows the agent's name in the row of a session for guests. No name has a slash. */
const FOR_GUESTS = "/guests";

/** One transcript for each agent in each conversation, and a second for its turns with guests. */
export class Sessions {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** With an agent, only its session for members. */
  async live(conversation: string, agent?: string): Promise<Session[]> {
    const all = this.#store.db
      .selectFrom("sessions")
      .select(["id", "conversation", "agent", "state"])
      .where("conversation", "=", conversation)
      .where("retired_at", "is", null);
    const rows = await (agent ? all.where("agent", "=", agent) : all).execute();
    return rows.map((row) => ({ ...row, agent: row.agent.replace(FOR_GUESTS, ""), state: JSON.parse(row.state) }));
  }

  async create(conversation: string, agent: string, forGuests = false): Promise<Session> {
    const state = { uuid: crypto.randomUUID(), clean: true };
    const { id } = await this.#store.db
      .insertInto("sessions")
      .values({ conversation, agent: forGuests ? agent + FOR_GUESTS : agent, state: JSON.stringify(state) })
      .returning("id")
      .executeTakeFirstOrThrow();
    return { id, conversation, agent, state };
  }

  /** Names whose private text a turn may show. It changes with the person's tier, and when they have something forgotten. */
  async readerOf(person: Speaker): Promise<string> {
    return `${person.id}/${person.tier}/${await countOf(this.#store, forgottenKey(person), FORGOTTEN_BY_ALL)}`;
  }

  /** From the next turn on, no conversation shows the private text that this person's turns, or all, have had. */
  async forgetPrivateText(person?: Speaker): Promise<void> {
    await countUp(this.#store, person ? forgottenKey(person) : FORGOTTEN_BY_ALL);
  }

  /** The conversation starts afresh. Its transcripts stay in the database. */
  async retire(conversation: string, now: number): Promise<void> {
    await this.#store.db
      .updateTable("sessions")
      .set({ retired_at: now })
      .where("conversation", "=", conversation)
      .where("retired_at", "is", null)
      .execute();
  }

  /** The entries since the last compaction: all that a model will see, however long the conversation is. */
  async entries(session: Session, turn: number): Promise<{ earlier: string[]; ofThisTurn: string[] }> {
    const { db } = this.#store;
    const rows = await db
      .selectFrom("entries")
      .select(["turn", "entry"])
      .where("session", "=", session.id)
      .where("withdrawn", "=", 0)
      .where("id", ">=", db.selectFrom("sessions").select("first_entry").where("id", "=", session.id))
      .orderBy("id")
      .execute();
    return {
      earlier: rows.filter((row) => row.turn !== turn).map((row) => row.entry),
      ofThisTurn: rows.filter((row) => row.turn === turn).map((row) => row.entry),
    };
  }

  /** All that a turn added, even if it has since been undone or summarised. */
  async entriesOfTurn(conversation: string, turn: number): Promise<string[]> {
    const { db } = this.#store;
    const rows = await db
      .selectFrom("entries")
      .select("entry")
      .where("session", "in", db.selectFrom("sessions").select("id").where("conversation", "=", conversation))
      .where("turn", "=", turn)
      .orderBy("id")
      .execute();
    return rows.map(({ entry }) => entry);
  }

  /** The entries since the last compaction, ready for the turn to read and add to. */
  async transcript(session: Session, turn: number): Promise<Transcript> {
    const { earlier, ofThisTurn } = await this.entries(session, turn);
    return new Transcript(session.state.uuid, earlier, ofThisTurn);
  }

  /** An agent's live session with its transcript, if it has one in the turn's conversation. */
  async open(
    turn: { id: number; conversation: { id: string }; inputs: Input[] },
    agent?: string,
  ): Promise<OpenSession | undefined> {
    const [session] = await this.live(turn.conversation.id, turn.inputs.some(isFromGuest) ? agent + FOR_GUESTS : agent);
    return session && { session, transcript: await this.transcript(session, turn.id) };
  }

  /** Leaves word for the agent to read in its next turn. */
  addNote({ session, transcript }: OpenSession, turn: number, text: string): Promise<void> {
    transcript.addNote(text);
    return this.save(session, turn, transcript.unsaved());
  }

  async save(session: Session, turn: number, entries: StoredEntry[]): Promise<void> {
    const { db } = this.#store;
    const rows = entries.map(({ id, json }) => ({ session: session.id, turn, entry_id: id, entry: json }));
    if (rows.length > 0) await db.insertInto("entries").values(rows).execute();
    const keepsFrom = entries.findLast((entry) => entry.keepsFrom)?.keepsFrom;
    await db
      .updateTable("sessions")
      .set({ state: JSON.stringify(session.state) })
      .$if(keepsFrom !== undefined, (update) =>
        update.set({ first_entry: this.#firstNeeded(session.id, turn, keepsFrom) }),
      )
      .where("id", "=", session.id)
      .execute();
  }

  /** Takes a turn out of the context, with every summary that has read it. What those replaced is read again. */
  withdraw(conversation: string, turn: number): Promise<void> {
    return this.#setWithdrawn(conversation, turn, 1);
  }

  /** Puts a turn back in its place. The summaries from there on go, since they may have passed over it. */
  reinstate(conversation: string, turn: number): Promise<void> {
    return this.#setWithdrawn(conversation, turn, 0);
  }

  async #setWithdrawn(conversation: string, turn: number, withdrawn: 0 | 1): Promise<void> {
    const { db } = this.#store;
    for (const { id: session } of await this.live(conversation)) {
      const entries = db.selectFrom("entries").where("session", "=", session);
      const first = await entries.select("id").where("turn", "=", turn).orderBy("id").executeTakeFirst();
      if (!first) continue;
      const update = db.updateTable("entries").where("session", "=", session);
      await update.set({ withdrawn }).where("turn", "=", turn).where("entry", "not like", COMPACTION).execute();
      const summaries = await entries
        .select(["id", "turn", "entry"])
        .where("withdrawn", "=", 0)
        .where("entry", "like", COMPACTION)
        .orderBy("id")
        .execute();
      const stale = summaries.filter(({ id }) => id >= first.id).map(({ id }) => id);
      if (stale.length === 0) continue;
      await update.set({ withdrawn: 1 }).where("id", "in", stale).execute();
      const last = summaries.findLast(({ id }) => id < first.id);
      const first_entry = last ? this.#firstNeeded(session, last.turn, keptFrom(last.entry)) : 0;
      await db.updateTable("sessions").set({ first_entry }).where("id", "=", session).execute();
    }
  }

  /** The oldest entry that a compaction kept, or this turn's first: a turn resumes from all of its own entries. */
  #firstNeeded(session: number, turn: number, keepsFrom = ""): Expression<number> {
    return this.#store.db
      .selectFrom("entries")
      .select((row) => row.fn.min("id").as("id"))
      .where("session", "=", session)
      .where((row) => row.or([row("entry_id", "=", keepsFrom), row("turn", "=", turn)]))
      .$asScalar();
  }
}

/** The owner has another id at a terminal that does not know their Discord id. */
function forgottenKey({ id, tier }: Speaker): string {
  return `forgotten/${tier === "owner" ? tier : id}`;
}
