import type { Queue } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Input } from "./input.ts";

/** Members that a message picked speak before anything newer; a word passed between agents waits for people. */
const RANKS = { first: 0, "in order": 1, last: 2, "after all": 3 } as const;
const DROPPED = 0;
const MOST_RECENT = 200;
const MOST_TAKEN_TOGETHER = 50;

export type Waiting = Input & { row: number };

/** Everything that is to start a turn, in order. */
export class Inbox {
  readonly #store: Store;
  readonly #queue: Queue;

  constructor(store: Store, queue: Queue) {
    this.#store = store;
    this.#queue = queue;
  }

  /** A key counts once, however often it is added. */
  add(key: string, conversation: string, input: Input, place: keyof typeof RANKS = "in order"): Promise<void> {
    const { kind, person, at } = input;
    return this.#store.transaction(async () => {
      const row = { key, conversation, kind, person: person.id, at, rank: RANKS[place], input: JSON.stringify(input) };
      await this.#store.insertNew("inbox", [row]);
      await this.#queue.wake(conversation);
    });
  }

  async find(key: string): Promise<{ input: Input; waiting: boolean; conversation: string } | undefined> {
    const row = await this.#store.db
      .selectFrom("inbox")
      .select(["input", "turn", "conversation"])
      .where("key", "=", key)
      .executeTakeFirst();
    return row && { input: JSON.parse(row.input), waiting: row.turn === null, conversation: row.conversation };
  }

  /** The inputs that a conversation's latest turns took, newest first. Housekeeping may have emptied some. */
  async recent(conversation: string): Promise<Partial<Input>[]> {
    const taken = this.#store.db
      .selectFrom("inbox")
      .select("input")
      .where("conversation", "=", conversation)
      .where("turn", ">", 0);
    const rows = await taken.orderBy("turn", "desc").orderBy("id", "desc").limit(MOST_RECENT).execute();
    return rows.map(({ input }): Partial<Input> => JSON.parse(input)).filter(({ now }) => now !== "deleted");
  }

  async waitingAmong(keys: string[]): Promise<Set<string>> {
    const waiting = this.#store.db.selectFrom("inbox").select("key").where("turn", "is", null);
    return new Set((await waiting.where("key", "in", keys).execute()).map(({ key }) => key));
  }

  /** Changes a row that still waits, or that `turn` has taken, or drops it when there is no new input. */
  async revise(key: string, input?: Input, turn?: number): Promise<void> {
    await this.#store.db
      .updateTable("inbox")
      .set(input ? { input: JSON.stringify(input) } : { turn: DROPPED })
      .where("key", "=", key)
      .where("turn", turn === undefined ? "is" : "=", turn ?? null)
      .execute();
  }

  /** Notes that a message no longer says what its row says, for a turn that has taken it already. */
  async markEdited(key: string, now: Input["now"]): Promise<void> {
    // A row that housekeeping has emptied must not get words again.
    if ((await this.find(key))?.input.kind) await this.amend(key, { edited: true, now });
  }

  /** Changes some of an input's fields, and leaves the others as another process may just have set them. */
  amend(key: string, change: Partial<Input>): Promise<void> {
    return this.#store.transaction(async () => {
      const row = await this.#store.db
        .selectFrom("inbox")
        .select("input")
        .where("key", "=", key)
        .$if(this.#store.dialect === "postgres", (select) => select.forUpdate())
        .executeTakeFirst();
      if (!row) return;
      const input = JSON.stringify({ ...JSON.parse(row.input), ...change });
      await this.#store.db.updateTable("inbox").set({ input }).where("key", "=", key).execute();
    });
  }

  /** Drops what waits in a conversation, for one person or for all, and returns it. `spare` is the start of the keys that stay. */
  async drop(conversation: string, { person, spare }: { person?: string; spare?: string } = {}): Promise<Input[]> {
    const waiting = this.#store.db
      .updateTable("inbox")
      .set({ turn: DROPPED })
      .where("turn", "is", null)
      .where("conversation", "=", conversation)
      .$if(spare !== undefined, (update) => update.where("key", "not like", `${spare}%`));
    const rows = await (person ? waiting.where("person", "=", person) : waiting).returning("input").execute();
    return rows.map((row) => JSON.parse(row.input));
  }

  async waiting(conversation: string): Promise<Waiting[]> {
    const rows = await this.#store.db
      .selectFrom("inbox")
      .select(["id", "input"])
      .where("turn", "is", null)
      .where("conversation", "=", conversation)
      .orderBy("rank")
      .orderBy("id")
      .limit(MOST_TAKEN_TOGETHER)
      .execute();
    return rows.map(({ id, input }) => ({ ...JSON.parse(input), row: id }));
  }

  async waitingAnywhere(): Promise<{ key: string; conversation: string; input: Input }[]> {
    const all = this.#store.db.selectFrom("inbox").select(["key", "conversation", "input"]);
    const rows = await all.where("turn", "is", null).orderBy("id").execute();
    return rows.map((row) => ({ ...row, input: JSON.parse(row.input) }));
  }

  /** The rows of the next turn: the first that waits, and with a message those that its writer sent straight after. An event comes with all from its source. */
  async next(conversation: string): Promise<Waiting[]> {
    const waiting = await this.waiting(conversation);
    const [first] = waiting;
    if (first?.kind === "event")
      return waiting.filter(({ kind, person }) => kind === "event" && person.id === first.person.id);
    if (first?.kind !== "message") return waiting.slice(0, 1);
    const end = waiting.findIndex(({ kind, person }) => kind !== "message" || person.id !== first.person.id);
    return end < 0 ? waiting : waiting.slice(0, end);
  }

  async assign(inputs: Waiting[], turn: number): Promise<void> {
    const rows = inputs.map(({ row }) => row);
    await this.#store.db.updateTable("inbox").set({ turn }).where("id", "in", rows).where("turn", "is", null).execute();
  }

  async assignAsSteering(messages: Waiting[], turn: number): Promise<void> {
    const ids = messages.map(({ row }) => row);
    const rows = await this.#store.db
      .updateTable("inbox")
      .set({ turn })
      .where("id", "in", ids)
      .returning("key")
      .execute();
    for (const { key } of rows) await this.amend(key, { steers: true });
  }

  /** Lets the rows of a turn that was refused wait again, in their old places. */
  async putBack(turn: number, conversation: string): Promise<void> {
    await this.#store.db.updateTable("inbox").set({ turn: null }).where("turn", "=", turn).execute();
    await this.#queue.wake(conversation);
  }

  /** The turn that has taken a row. */
  async turnOf(row: number): Promise<number | undefined> {
    const found = await this.#store.db.selectFrom("inbox").select("turn").where("id", "=", row).executeTakeFirst();
    return found?.turn || undefined;
  }

  async ofTurn(turn: number): Promise<Input[]> {
    const rows = await this.#store.db
      .selectFrom("inbox")
      .select("input")
      .where("turn", "=", turn)
      .orderBy("id")
      .execute();
    return rows.map((row) => JSON.parse(row.input));
  }

  /** Everywhere, what waits and what running turns have taken. Asked in that order, so that no row slips between. */
  async unanswered(): Promise<{ waiting: Input[]; taken: Input[] }> {
    const { db } = this.#store;
    const all = db.selectFrom("inbox").select("input");
    const running = db.selectFrom("turns").select("id").where("ended_at", "is", null);
    const parsed = (rows: { input: string }[]): Input[] => rows.map((row) => JSON.parse(row.input));
    return {
      waiting: parsed(await all.where("turn", "is", null).execute()),
      taken: parsed(await all.where("turn", "in", running).execute()),
    };
  }

  /** People's messages that turns have taken and that may hold `text`, among the rows after one id and up to another. */
  async messagesBetween(after: number, upTo: number, text = ""): Promise<(Input & { conversation: string })[]> {
    const rows = await this.#store.db
      .selectFrom("inbox")
      .select(["conversation", "input"])
      .where("id", ">", after)
      .where("id", "<=", upTo)
      .where("turn", ">", DROPPED)
      .where("kind", "=", "message")
      .where((row) => row(row.fn("lower", ["input"]), "like", `%${text}%`))
      .execute();
    return rows.map(({ conversation, input }) => ({ ...JSON.parse(input), conversation }));
  }

  /** How many rows wait, by conversation. */
  async backlog(conversation?: string): Promise<Map<string, number>> {
    const all = this.#store.db
      .selectFrom("inbox")
      .select((row) => ["conversation", row.fn.countAll<number>().as("waiting")])
      .where("turn", "is", null)
      .groupBy("conversation");
    const rows = await (conversation ? all.where("conversation", "=", conversation) : all).execute();
    return new Map(rows.map((row) => [row.conversation, row.waiting]));
  }

  /** How many messages, written after `since` and up to `until`, a person has had accepted in one conversation or all. */
  async sentBetween(
    person: string,
    since: number,
    until: number,
    conversation?: string,
    kind: Input["kind"] = "message",
  ): Promise<number> {
    const all = this.#store.db
      .selectFrom("inbox")
      .select((row) => row.fn.countAll<number>().as("sent"))
      .where("person", "=", person)
      .where("at", ">", since)
      .where("at", "<=", until)
      .where("kind", "=", kind);
    return (await (conversation ? all.where("conversation", "=", conversation) : all).executeTakeFirstOrThrow()).sent;
  }
}
