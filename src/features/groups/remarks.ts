import type { Selectable } from "kysely";
import { joinPassages, note, type Passage } from "../../core/inbox/envelope.ts";
import { count, takeWithin } from "../../lib/text/words.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";

export type StoredRemark = Selectable<Tables["remarks"]>;

interface Remark extends Passage {
  /** The request in which it was written, if that had read the web. */
  untrustedIn?: string;
  /** For a member's reply: the round that it was part of. */
  round?: string;
  /** The turn that added it. */
  turn?: number;
}

const LOOKED_BACK = 40;

/** Characters for each token of the model's window: a backlog may fill about half of it. */
const ROOM_PER_TOKEN = 2;
/** About what an image takes of the window, in characters. */
const IMAGE_SIZE = 6000;

/** What has been said in a group. A member reads it when it next speaks, so staying silent costs nothing. */
export class Remarks {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  /** `knownTo` has it in its transcript already. The turn is stored last, where `withdraw` looks for it. */
  async add(conversation: string, { turn, ...remark }: Remark, knownTo: string | undefined): Promise<void> {
    await this.#store.db
      .insertInto("remarks")
      .values({ conversation, agent: knownTo ?? null, remark: JSON.stringify({ ...remark, turn }) })
      .execute();
  }

  async unread(conversation: string, agent: string, heard = 0): Promise<(Remark & { id: number })[]> {
    const rows = await this.#store.db
      .selectFrom("remarks")
      .select(["id", "remark"])
      .where("conversation", "=", conversation)
      .where("id", ">", heard)
      .where((row) => row.or([row("agent", "is", null), row("agent", "!=", agent)]))
      .orderBy("id")
      .execute();
    return rows.map(({ id, remark }) => ({ ...JSON.parse(remark), id }));
  }

  /** Who has replied in a round, in order. */
  async speakersIn(conversation: string, round: string): Promise<string[]> {
    const rows = await this.#store.db
      .selectFrom("remarks")
      .select(["agent", "remark"])
      .where("conversation", "=", conversation)
      .orderBy("id", "desc")
      .limit(LOOKED_BACK)
      .execute();
    const replies = rows.reverse().filter(({ remark }) => (JSON.parse(remark) as Remark).round === round);
    return [...new Set(replies.flatMap(({ agent }) => agent ?? []))];
  }

  withdraw(conversation: string, turn: number): Promise<StoredRemark[]> {
    const here = this.#store.db.deleteFrom("remarks").where("conversation", "=", conversation);
    // Inside a text, JSON would have escaped the quotes.
    return here.where("remark", "like", `%,"turn":${turn}}`).returningAll().execute();
  }

  /** In their old places, so that nobody reads one twice. */
  async putBack(remarks: StoredRemark[]): Promise<void> {
    for (const remark of remarks) await this.#store.db.insertInto("remarks").values(remark).execute();
  }

  async clear(conversation: string): Promise<void> {
    await this.#store.db.deleteFrom("remarks").where("conversation", "=", conversation).execute();
  }
}

/** The newest remarks that fit a model's window, each of them whole, after a note on any that were left out. */
export function backlogOf(remarks: Passage[], contextWindow: number): Passage {
  const sizeOf = ({ text, images }: Passage): number => text.length + images.length * IMAGE_SIZE;
  const kept = takeWithin(remarks.toReversed(), contextWindow * ROOM_PER_TOKEN, sizeOf).reverse();
  const lost = remarks.length - kept.length;
  if (lost > 0) kept.unshift({ text: note(`${count(lost, "earlier remark")} did not fit your context.`), images: [] });
  return joinPassages(kept);
}
