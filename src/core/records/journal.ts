import { OUTCOME_UNKNOWN, type ToolOutcome } from "../../pi/tools.ts";
import type { Store } from "../../store/store.ts";

/** Names a call for good: it is the same after a restart, and no other call has it. */
export function callKey(turn: number, withinTurn: string): string {
  return `${turn}/${withinTurn}`;
}

/**
 * Every call is written down before it runs and again with its result, so a finished call is never run twice and one
 * that was cut off is reported as unknown.
 */
export class Journal {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Undefined for a call that has not begun. */
  async outcomeOf(key: string): Promise<ToolOutcome | undefined> {
    const row = await this.#store.db.selectFrom("calls").select("result").where("key", "=", key).executeTakeFirst();
    return row && outcomeIn(row);
  }

  /** In the order of their keys, those of a turn's calls that have none of these keys within it. */
  async outcomesBesides(turn: number, withinTurn: string[]): Promise<ToolOutcome[]> {
    const known = new Set(withinTurn.map((key) => callKey(turn, key)));
    const rows = await this.#store.db.selectFrom("calls").selectAll().where("turn", "=", turn).execute();
    const others = rows.filter(({ key }) => !known.has(key));
    return others.sort((a, b) => a.key.localeCompare(b.key, "en", { numeric: true })).map(outcomeIn);
  }

  async begin(key: string): Promise<void> {
    await this.#store.db
      .insertInto("calls")
      .values({ key, turn: Number.parseInt(key, 10) })
      .execute();
  }

  async end(key: string, outcome: ToolOutcome): Promise<void> {
    await this.#store.upsert("calls", "key", { key, turn: Number.parseInt(key, 10), result: JSON.stringify(outcome) });
  }
}

function outcomeIn({ result }: { result: string | null }): ToolOutcome {
  return result === null ? { text: OUTCOME_UNKNOWN, failed: true } : JSON.parse(result);
}
