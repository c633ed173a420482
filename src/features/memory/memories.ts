import { type Speaker, TERMINAL_PERSON, triggerOf } from "../../lib/access.ts";
import { takeWithin } from "../../lib/text/words.ts";
import type { Store } from "../../store/store.ts";

export const KINDS = ["core", "event", "note"] as const;

/** Stands in for a person's id on the memories that are everyone's. */
export const TEAM = "team";

export type Holder = Speaker | typeof TEAM;

export interface Memory {
  id: number;
  kind: string;
  text: string;
  /** YYYY-MM-DD */
  date: string | null;
  team?: boolean;
}

/** Characters of each that go with every turn. */
const CORE_ROOM = 2400;
const EVENT_ROOM = 1200;

export function lineOf({ id, kind, date, text, team }: Memory): string {
  return `#${id} ${team ? "team " : ""}${kind}${date ? ` ${date}` : ""}: ${text}`;
}

/** The stored memories. Whatever reads or removes them names their holder, so it cannot reach another's. */
export class Memories {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Newest first. */
  async of(holders: Holder[], kinds: readonly string[] = KINDS): Promise<Memory[]> {
    const rows = await this.#store.db
      .selectFrom("memories")
      .select(["id", "person", "kind", "text", "date"])
      .where("person", "in", holders.flatMap(idsOf))
      .where("kind", "in", kinds)
      .where("removed_in", "is", null)
      .orderBy("id", "desc")
      .execute();
    return rows.map(({ person, ...row }) => ({ ...row, text: JSON.parse(row.text), team: person === TEAM }));
  }

  /** The text is stored as JSON, since Postgres takes no NUL. */
  async add(holder: Holder, { kind, text, date }: Omit<Memory, "id">, turn: number): Promise<number> {
    const row = { person: holder === TEAM ? TEAM : holder.id, kind, text: JSON.stringify(text), date, added_in: turn };
    return (await this.#store.db.insertInto("memories").values(row).returning("id").executeTakeFirstOrThrow()).id;
  }

  /** Whether the holder had such a memory. */
  async remove(holder: Holder, id: number, turn: number): Promise<boolean> {
    if (!Number.isSafeInteger(id)) return false;
    const theirs = this.#store.db
      .updateTable("memories")
      .set({ removed_in: turn })
      .where("person", "in", idsOf(holder));
    return (await theirs.where("id", "=", id).where("removed_in", "is", null).returning("id").execute()).length > 0;
  }

  /** Those that a turn added or removed, and those with these ids. */
  touchedIn(
    turn: number,
    ids: number[],
  ): Promise<{ id: number; added_in: number | null; removed_in: number | null }[]> {
    return this.#store.db
      .selectFrom("memories")
      .select(["id", "added_in", "removed_in"])
      .where((row) => row.or([row("added_in", "=", turn), row("removed_in", "=", turn), row("id", "in", [0, ...ids])]))
      .execute();
  }

  /** Changes which turn has removed a memory, where null is none, unless that has changed already. */
  async setRemoval(id: number, from: number | null, to: number | null): Promise<void> {
    const memory = this.#store.db.updateTable("memories").set({ removed_in: to }).where("id", "=", id);
    await memory.where("removed_in", from === null ? "is" : "=", from).execute();
  }

  /** Deletes the removed memories whose turn ended before that moment. */
  async purge(before: number): Promise<void> {
    const { db } = this.#store;
    await db
      .deleteFrom("memories")
      .where("removed_in", "is not", null)
      .where((row) =>
        row(row.selectFrom("turns").select("ended_at").whereRef("turns.id", "=", "memories.removed_in"), "<", before),
      )
      .execute();
  }
}

/** What the owner told the terminal before Discord named them is theirs too. */
function idsOf(holder: Holder): string[] {
  if (holder === TEAM) return [TEAM];
  return holder.tier === "owner" && !triggerOf(holder.id) ? [holder.id, TERMINAL_PERSON] : [holder.id];
}

/** The lines for a person's turn: the core facts in the order given, then the nearest events from today on. */
export function digestOf(memories: Memory[], today: string): string[] {
  const core = memories.filter(({ kind }) => kind === "core");
  const upcoming = memories
    .filter(({ kind, date }) => kind === "event" && (date ?? "") >= today)
    .sort((a, b) => (a.date ?? "").localeCompare(b.date ?? ""));
  const shown = [...fitting(core, CORE_ROOM), ...fitting(upcoming, EVENT_ROOM)];
  return shown.length < core.length + upcoming.length ? [...shown, "More can be found with memory_search."] : shown;
}

function fitting(memories: Memory[], room: number): string[] {
  return takeWithin(memories.map(lineOf), room, (line) => line.length + 1);
}
