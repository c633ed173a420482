import type { Selectable, Updateable } from "kysely";
import type { Clock } from "../../lib/time.ts";
import type { Signals } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Inbox } from "../inbox/inbox.ts";
import { type Asker, type Input, UNDO_KEY } from "../inbox/input.ts";
import { LeaseLost } from "../jobs/supervisor.ts";
import type { Plan, Trace, Turn } from "./turn.ts";

export interface StoredTurn {
  id: number;
  conversation: string;
  requestId: string;
  person: string;
  plan?: Plan;
  trace?: Trace;
  /** How often a process has died while working on it, since a call of its last finished. */
  crashes: number;
  stoppedBy: string | null;
  endedAt: number | null;
}

export interface Stop {
  conversation: string;
  /** A name to show. */
  by: string;
  /** Leaves the work of other people alone. */
  only?: string;
  /** Ends only this agent's work, and leaves people's messages waiting. */
  agent?: string;
  /** Also ends what the conversation has running in the background. */
  background?: boolean;
  /** Also ends what the work has started in other conversations. */
  onward?: boolean;
  /** The turn in which one agent stops another. It goes on, and its agent is not woken for what it has ended. */
  stopper?: Asker & { turn: number };
}

/** The right to write to a conversation, until another process claims it. */
export interface Lease {
  conversation: string;
  epoch: number;
}

/** The record of turns, and the lease under which they are written. */
export class Turns {
  readonly #store: Store;
  readonly #inbox: Inbox;
  readonly #signals: Signals;
  readonly #clock: Clock;

  constructor(store: Store, inbox: Inbox, signals: Signals, clock: Clock) {
    this.#store = store;
    this.#inbox = inbox;
    this.#signals = signals;
    this.#clock = clock;
  }

  async claim(conversation: string): Promise<Lease> {
    const { epoch } = await this.#store.db
      .updateTable("conversations")
      .set((row) => ({ epoch: row("epoch", "+", 1) }))
      .where("id", "=", conversation)
      .returning("epoch")
      .executeTakeFirstOrThrow();
    return { conversation, epoch };
  }

  /** A transaction that fails with LeaseLost unless the lease still holds. */
  under<T>(lease: Lease, work: () => Promise<T>): Promise<T> {
    return this.#store.transaction(async () => {
      if ((await this.lock(lease.conversation)) !== lease.epoch) throw new LeaseLost();
      return work();
    });
  }

  /** The turn that was left unfinished, or else a new one from the inbox if it `mayBegin`. Call it under the lease. */
  async next(
    conversation: string,
    mayBegin = (_: Input): boolean => true,
  ): Promise<({ turn: StoredTurn } & Pick<Turn, "inputs" | "steering">) | undefined> {
    let [turn] = await this.running(conversation);
    if (!turn) {
      const rows = await this.#inbox.next(conversation);
      if (!rows[0] || !mayBegin(rows[0])) return undefined;
      const fields = { conversation, request_id: rows[0].context.requestId, person: rows[0].person.id };
      turn = parsed(await this.#store.db.insertInto("turns").values(fields).returningAll().executeTakeFirstOrThrow());
      await this.#inbox.assign(rows, turn.id);
    }
    const taken = await this.#inbox.ofTurn(turn.id);
    const [first, ...rest] = taken.filter(({ steers }) => !steers);
    if (first) return { turn, inputs: [first, ...rest], steering: taken.filter(({ steers }) => steers) };
    // Its only message was deleted at the moment it was taken.
    await this.end(turn.id);
    return this.next(conversation, mayBegin);
  }

  async save(id: number, plan: Plan | undefined, trace: Trace): Promise<void> {
    await this.#update(id, { plan: plan ? JSON.stringify(plan) : null, trace: JSON.stringify(trace) });
  }

  async setCrashes(id: number, crashes: number): Promise<void> {
    await this.#update(id, { crashes });
  }

  async end(id: number): Promise<void> {
    await this.#update(id, { ended_at: this.#clock() });
  }

  /**
   * Ends the running turn and drops what waits, and tells no feature. It does not lock the conversation, so it suits a
   * transaction that holds a lock which the turn takes second.
   */
  async interrupt({ conversation, by }: Pick<Stop, "conversation" | "by">): Promise<void> {
    await this.#inbox.drop(conversation, { spare: UNDO_KEY });
    for (const turn of await this.running(conversation)) await this.cutOff(turn, by);
  }

  /** Ends one running turn, and nothing else. */
  async cutOff({ id, conversation }: Pick<StoredTurn, "id" | "conversation">, by: string): Promise<void> {
    await this.#update(id, { stopped_by: by });
    await this.#signals.emit("stop", conversation);
  }

  async running(conversation?: string): Promise<StoredTurn[]> {
    const all = this.#store.db.selectFrom("turns").selectAll().where("ended_at", "is", null);
    return (await (conversation ? all.where("conversation", "=", conversation) : all).execute()).map(parsed);
  }

  async get(id: number): Promise<StoredTurn | undefined> {
    const row = await this.#store.db.selectFrom("turns").selectAll().where("id", "=", id).executeTakeFirst();
    return row && parsed(row);
  }

  /** Newest first: of one conversation or of all, and up to now or before a turn. */
  async recent(
    conversation: string | undefined,
    limit: number,
    before = Number.MAX_SAFE_INTEGER,
  ): Promise<StoredTurn[]> {
    const all = this.#store.db.selectFrom("turns").selectAll().where("id", "<", before);
    const rows = await (conversation === undefined ? all : all.where("conversation", "=", conversation))
      .orderBy("id", "desc")
      .limit(limit)
      .execute();
    return rows.map(parsed);
  }

  /** The id of the turn that follows one in its conversation. */
  async after(conversation: string, id: number): Promise<number | undefined> {
    const later = this.#store.db.selectFrom("turns").select("id").where("conversation", "=", conversation);
    return (await later.where("id", ">", id).orderBy("id").limit(1).executeTakeFirst())?.id;
  }

  /** Until the open transaction ends. Gives the conversation's epoch. */
  async lock(conversation: string): Promise<number | undefined> {
    const row = await this.#store.db
      .selectFrom("conversations")
      .select("epoch")
      .where("id", "=", conversation)
      .$if(this.#store.dialect === "postgres", (select) => select.forUpdate())
      .executeTakeFirst();
    return row?.epoch;
  }

  async #update(id: number, change: Updateable<Tables["turns"]>): Promise<void> {
    await this.#store.db.updateTable("turns").set(change).where("id", "=", id).execute();
  }
}

export function canBeUndone(turn: StoredTurn | undefined): turn is StoredTurn {
  return Boolean(turn?.endedAt && turn.plan?.agent && !turn.plan.halt && turn.trace && !turn.trace.undone);
}

function parsed({ request_id, plan, trace, stopped_by, ended_at, ...row }: Selectable<Tables["turns"]>): StoredTurn {
  return {
    ...row,
    requestId: request_id,
    plan: plan === null ? undefined : JSON.parse(plan),
    trace: trace === null ? undefined : JSON.parse(trace),
    stoppedBy: stopped_by,
    endedAt: ended_at,
  };
}
