// Copies what was said in turns into the `history` table. The database keeps the full-text index in step with it.

import type { ExpressionOrFactory, Insertable, Selectable, SqlBool } from "kysely";
import { type Input, messageKey, revised } from "../../core/inbox/input.ts";
import { Sessions } from "../../core/records/sessions.ts";
import { bundleOfTurn } from "../../core/records/turn.ts";
import type { Team } from "../../core/team/team.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { withoutSmallPrint } from "../../lib/text/words.ts";
import { Transcript } from "../../pi/transcript.ts";
import { backfill } from "../../store/backfill.ts";
import { inGroupsOf, type Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import { HIDDEN, ROWS_AT_ONCE, storable, termsFor } from "./rows.ts";

type Row = Insertable<Tables["history"]>;
type Said = Omit<Row, "id" | "turn" | "terms">;
type Post = Pick<Selectable<Tables["outbox"]>, "key" | "bundle" | "conversation" | "speaker" | "post" | "untrusted">;
type Taken = Input & { key: string; conversation: string; turn: number };

/** A row's id is its turn's times this, plus its place in the turn. So ids are in order of time however they are filled. */
const IDS_PER_TURN = 4096;
/** A longer text takes several rows. No chat message is longer. */
const LONGEST_ROW = 4000;
const PARTS = new RegExp(
  `[^]{1,${LONGEST_ROW}}$|[^]{${LONGEST_ROW / 2},${LONGEST_ROW}}(?=\\s)|[^]{1,${LONGEST_ROW}}`,
  "gu",
);

/** Indexing a turn again changes nothing. */
export class Indexer {
  readonly backfill: () => Promise<boolean>;
  /** Adds the speakers' names to the terms of rows that were stored without them. */
  readonly backfillNames: () => Promise<boolean>;
  readonly #store: Store;
  readonly #secrets: Secrets;
  readonly #team: Team;

  constructor({ store, secrets, team }: { store: Store; secrets: Secrets; team: Team }) {
    this.#team = team;
    this.#store = store;
    this.#secrets = secrets;
    this.backfill = backfill(store, "history", "turns", async (after, upTo) => {
      const turns = store.db.selectFrom("turns").select(["id", "ended_at"]).where("ended_at", "is not", null);
      const ended = await turns.where("id", ">", after).where("id", "<=", upTo).execute();
      if (ended.length > 0) await this.add(new Map(ended.map(({ id, ended_at }) => [id, ended_at])));
    });
    this.backfillNames = backfill(store, "history-names", "turns", (after, upTo) =>
      this.#rewrite((row) => row.between("turn", after + 1, upTo)),
    );
  }

  /** Takes each turn's id with the time of its end. Of one that has not ended, only the inputs are indexed. */
  async add(turns: Map<number, number | null>): Promise<void> {
    const { db } = this.#store;
    const ids = [...turns.keys()];
    const inbox = db.selectFrom("inbox").select(["key", "conversation", "turn", "input"]);
    const stored = await inbox.where("turn", "in", ids).orderBy("id").execute();
    const inputs: Taken[] = [];
    for (const { input, ...row } of stored) inputs.push(await this.#asItStands({ ...JSON.parse(input), ...row }));
    const bundles = [...inputs.filter(({ message }) => !message).map(({ key }) => key), ...ids.map(bundleOfTurn)];
    const outbox = db.selectFrom("outbox").select(["key", "bundle", "conversation", "speaker", "post", "untrusted"]);
    const shown = (await outbox.where("bundle", "in", bundles).orderBy("id").execute()).filter(({ post }) => post);
    const posts = Map.groupBy(shown, ({ bundle }) => bundle);

    const termsOf = await this.#termsOf();
    const rows: Omit<Row, "terms">[] = [];
    for (const [turn, taken] of Map.groupBy(inputs, (input) => input.turn)) {
      const heard = taken.flatMap((input) => heardIn(input, posts.get(input.key) ?? []));
      rows.push(...this.#rowsOf(turn, 0, heard));
      const at = turns.get(turn);
      if (!at) continue;
      const untrusted = Number(taken.some(({ context }) => context?.untrusted));
      const answers = await this.#answersIn(turn, posts.get(bundleOfTurn(turn)) ?? []);
      const answered = answers.map((answer) => ({ ...answer, at, untrusted }));
      rows.push(...this.#rowsOf(turn, IDS_PER_TURN / 2, answered));
    }
    for (const some of inGroupsOf(ROWS_AT_ONCE, rows)) {
      await this.#store.insertNew(
        "history",
        some.map((row) => ({ ...row, terms: termsOf(row) })),
      );
    }
  }

  /** Follows an edit of a person's message, or without `text` the deletion of any message. */
  revise(message: string, text?: string): Promise<void> {
    return this.#store.transaction(async () => {
      const { db } = this.#store;
      const key = messageKey(message);
      const heard = await db.selectFrom("inbox").select("turn").where("key", "=", key).executeTakeFirst();
      // Its row is written now and kept, even if blank, so that a turn which ends later cannot bring the old words back.
      if (heard?.turn) await this.add(new Map([[heard.turn, null]]));
      const posts =
        text === undefined ? await db.selectFrom("outbox").select("key").where("message", "=", message).execute() : [];
      const sources = [key, ...posts.map((post) => post.key)];
      await this.#rewrite((row) => row("source", "in", sources), { text: storable(this.#secrets.redact(text ?? "")) });
    });
  }

  /** Its rows stay, so that the backfill cannot bring it back, and go on following edits and deletions. */
  async hideTurn(turn: number, endedAt: number | null): Promise<void> {
    await this.add(new Map([[turn, endedAt]]));
    await this.#store.db.updateTable("history").set({ terms: HIDDEN }).where("turn", "=", turn).execute();
  }

  showTurn(turn: number): Promise<void> {
    return this.#rewrite((row) => row("turn", "=", turn), { show: true });
  }

  /** With the reports that its turns took, which are shown in threads of their own. */
  async forgetConversation(conversation: string): Promise<void> {
    const { db } = this.#store;
    const turns = db.selectFrom("turns").select("id").where("conversation", "=", conversation);
    await db.deleteFrom("history").where("conversation", "=", conversation).execute();
    await db.deleteFrom("history").where("turn", "in", turns).execute();
  }

  /** Gives rows their terms anew, and any new text. Hidden ones stay so, unless they are to be shown. */
  async #rewrite(
    where: ExpressionOrFactory<Tables, "history", SqlBool>,
    change: { text?: string; show?: true } = {},
  ): Promise<void> {
    const { db, dialect } = this.#store;
    const select = db.selectFrom("history").select(["id", "speaker", "text", "terms"]).where(where);
    const rows = await select.$if(dialect === "postgres", (all) => all.forUpdate()).execute();
    const termsOf = await this.#termsOf();
    for (const row of rows) {
      const { text = row.text, show } = change;
      const terms = row.terms === HIDDEN && !show ? HIDDEN : termsOf({ ...row, text });
      if (text === row.text && terms === row.terms) continue;
      await db.updateTable("history").set({ text, terms }).where("id", "=", row.id).execute();
    }
  }

  /** An agent is known by its display name too. */
  async #termsOf(): Promise<(said: Pick<Row, "speaker" | "text">) => string> {
    const agents = await this.#team.agents();
    return ({ speaker, text }) => {
      const shown = agents.find(({ name }) => name === speaker)?.displayName ?? speaker;
      return termsFor(shown.toLowerCase() === speaker.toLowerCase() ? speaker : `${speaker} ${shown}`, text);
    };
  }

  /** A retry's copy follows its message. The lock makes a change that comes meanwhile wait for the copy's rows. */
  async #asItStands(input: Taken): Promise<Taken> {
    if (!input.copyOf) return input;
    const original = await this.#store.db
      .selectFrom("inbox")
      .select("input")
      .where("key", "=", messageKey(input.copyOf))
      .$if(this.#store.dialect === "postgres", (select) => select.forUpdate())
      .executeTakeFirst();
    const { now }: Partial<Input> = JSON.parse(original?.input ?? "{}");
    return now === "deleted" ? { ...input, text: "", enclosures: [] } : revised(input, now);
  }

  #rowsOf(turn: number, offset: number, said: Said[]): Omit<Row, "terms">[] {
    const parts = said.flatMap((each) => {
      const whole = storable(this.#secrets.redact(each.text));
      return (whole.match(PARTS) ?? []).map((text) => ({ ...each, text }));
    });
    return parts
      .slice(0, IDS_PER_TURN / 2)
      .map((part, place) => ({ ...part, id: turn * IDS_PER_TURN + offset + place, turn }));
  }

  async #answersIn(turn: number, posts: Post[]): Promise<Omit<Said, "at" | "untrusted">[]> {
    const answers = [];
    for (const post of posts) {
      const [, index, page] = /\/text(\d+)\/(\w+)$/.exec(post.key) ?? [];
      if (!index) continue;
      const whole = page === "file" ? (await this.#textsOf(turn, post))[Number(index)] : undefined;
      answers.push({
        conversation: post.conversation,
        source: post.key,
        speaker: post.speaker ?? "",
        text: whole ?? textOf(post),
      });
    }
    return answers;
  }

  /** An answer that went as a file is whole only in the transcript. */
  async #textsOf(turn: number, { conversation }: Post): Promise<string[]> {
    const ofTurn = await new Sessions(this.#store).entriesOfTurn(conversation, turn);
    return new Transcript(crypto.randomUUID(), [], ofTurn).texts();
  }
}

/** What people wrote, what happened outside, and what was shown as it went to an agent: requests and reports. */
function heardIn(input: Taken, posts: Post[]): Said[] {
  // Housekeeping has emptied it.
  if (!input.kind) return [];
  // Their post is a card, which nobody said and which may show a private call.
  if (input.kind === "choice" || input.kind === "lapse") return [];
  const { kind, key, conversation, person, from, at, message = input.copyOf, text, enclosures = [] } = input;
  const about = { at, speaker: from ?? person.name, untrusted: Number(input.context.untrusted === true) };
  if (kind === "message" || kind === "event") {
    const forwarded = enclosures.filter((each) => each.kind === "forward").map((each) => each.text);
    const source = message ? messageKey(message) : (posts[0]?.key ?? key);
    return [{ ...about, conversation, source, text: [text, ...forwarded].join("\n") }];
  }
  return posts
    .filter(({ speaker, untrusted }) => speaker || untrusted)
    .map((post) => {
      const whole = post.key.endsWith("/file") ? text : textOf(post);
      return { ...about, conversation: post.conversation, source: post.key, text: whole };
    });
}

function textOf({ post }: Post): string {
  return withoutSmallPrint(JSON.parse(post ?? "").text);
}
