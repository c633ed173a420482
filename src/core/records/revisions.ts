import { AsyncLocalStorage } from "node:async_hooks";
import type { Store } from "../../store/store.ts";
import type { StoredTurn } from "./turns.ts";

interface Listener {
  undone?(turn: StoredTurn, undo: number): Promise<string[] | undefined>;
  redone?(undo: number, turns: StoredTurn[]): Promise<string[] | undefined>;
}

/** One stored thing, as it was and as a call left it. A missing side means that it did not exist. */
export interface Revision<Thing> {
  before?: Thing;
  after?: Thing;
}

/** What tool calls and undos have changed in the database, so that it can be reversed. */
export class Revisions {
  readonly #store: Store;
  readonly #listeners: Listener[] = [];
  readonly #calls = new AsyncLocalStorage<{ turn?: number }>();

  constructor(store: Store) {
    this.#store = store;
  }

  /** What `work` records belongs to this turn. */
  async during<T>(turn: number, work: () => Promise<T>): Promise<T> {
    const call: { turn?: number } = { turn };
    try {
      return await this.#calls.run(call, work);
    } finally {
      // Whatever the call has woken inherits its context.
      call.turn = undefined;
    }
  }

  /** Does nothing outside a tool call or an undo: what people change by command is theirs to change back. */
  async record<Thing>(kind: string, revision: () => Revision<Thing> | Promise<Revision<Thing>>): Promise<void> {
    const turn = this.#calls.getStore()?.turn;
    if (turn === undefined) return;
    const row = { turn, kind, revision: JSON.stringify(await revision()) };
    await this.#store.db.insertInto("revisions").values(row).execute();
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  /** Has each feature take back its part of a turn. Returns what they had to leave. Call it inside a transaction. */
  undo(turn: StoredTurn, undo: number): Promise<string[]> {
    return this.during(undo, () => this.#tell(({ undone }) => undone?.(turn, undo)));
  }

  /** The same for reversing the undo that took back these turns. */
  redo(undo: number, turns: StoredTurn[]): Promise<string[]> {
    return this.#tell(({ redone }) => redone?.(undo, turns));
  }

  /** The turns after one that have recorded something of a kind. */
  async turnsWith(kind: string, after: number): Promise<number[]> {
    const later = this.#store.db.selectFrom("revisions").select("turn").distinct().where("turn", ">", after);
    return (await later.where("kind", "=", kind).execute()).map(({ turn }) => turn);
  }

  /** Newest first, which is the order to undo them in. */
  async of<Thing>(turn: number, kind: string): Promise<Revision<Thing>[]> {
    const rows = await this.#store.db
      .selectFrom("revisions")
      .select("revision")
      .where("turn", "=", turn)
      .where("kind", "=", kind)
      .orderBy("id", "desc")
      .execute();
    return rows.map(({ revision }) => JSON.parse(revision));
  }

  async #tell(ask: (listener: Listener) => Promise<string[] | undefined> | undefined): Promise<string[]> {
    const left: string[] = [];
    for (const listener of this.#listeners) left.push(...((await ask(listener)) ?? []));
    return left;
  }
}
