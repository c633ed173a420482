import { type Speaker, TERMINAL_PERSON } from "../../lib/access.ts";
import type { Store } from "../../store/store.ts";

export const KINDS = ["core", "event", "note"] as const;

export interface Memory {
  id: number;
  kind: string;
  text: string;
  /** YYYY-MM-DD */
  date: string | null;
}

export function lineOf({ id, kind, date, text }: Memory): string {
  return `#${id} ${kind}${date ? ` ${date}` : ""}: ${text}`;
}

/** The stored memories. Every query names a person, so none can reach another's. */
export class Memories {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** Newest first. */
  async of(person: Speaker, kinds: readonly string[] = KINDS): Promise<Memory[]> {
    const rows = await this.#store.db
      .selectFrom("memories")
      .select(["id", "kind", "text", "date"])
      .where("person", "in", idsOf(person))
      .where("kind", "in", kinds)
      .orderBy("id", "desc")
      .execute();
    return rows.map((row) => ({ ...row, text: JSON.parse(row.text) }));
  }

  /** The text is stored as JSON, since Postgres takes no NUL. */
  async add(person: Speaker, memory: Omit<Memory, "id">): Promise<number> {
    const row = { ...memory, person: person.id, text: JSON.stringify(memory.text) };
    return (await this.#store.db.insertInto("memories").values(row).returning("id").executeTakeFirstOrThrow()).id;
  }

  /** Whether the person had such a memory. */
  async remove(person: Speaker, id: number): Promise<boolean> {
    if (!Number.isSafeInteger(id)) return false;
    const theirs = this.#store.db.deleteFrom("memories").where("person", "in", idsOf(person));
    return (await theirs.where("id", "=", id).returning("id").execute()).length > 0;
  }
}

/** What the owner told the terminal before Discord named them is theirs too. */
function idsOf(person: Speaker): string[] {
  return person.tier === "owner" ? [person.id, TERMINAL_PERSON] : [person.id];
}
