// Copies what was said in turns into the `history` table. The database keeps the full-text index in step with it.

import type { Insertable, Selectable } from "kysely";
import { type Input, messageKey, revised } from "../../core/inbox/input.ts";
import { Sessions } from "../../core/records/sessions.ts";
import { bundleOfTurn } from "../../core/records/turn.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { termLine } from "../../lib/text/search.ts";
import { withoutSmallPrint } from "../../lib/text/words.ts";
import { Transcript } from "../../pi/transcript.ts";
import { backfill } from "../../store/backfill.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";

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
/** Few, since SQLite keeps a prepared statement for each number of rows. */
const ROWS_AT_ONCE = 25;
/** The terms of a row whose turn is undone. Those of any other have spaces, at least. */
const HIDDEN = "";

/** Indexing a turn again changes nothing. */
export class Indexer {
  readonly backfill: () => Promise<boolean>;
  readonly #store: Store;
  readonly #secrets: Secrets;

  constructor(store: Store, secrets: Secrets) {
    this.#store = store;
    this.#secrets = secrets;
    this.backfill = backfill(store, "history", "turns", async (after, upTo) => {
      const turns = store.db.selectFrom("turns").select(["id", "ended_at"]).where("ended_at", "is not", null);
      const ended = await turns.where("id", ">", after).where("id", "<=", upTo).execute();
      if (ended.length > 0) await this.add(new Map(ended.map(({ id, ended_at }) => [id, ended_at])));
    });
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

    const rows: Row[] = [];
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
    for (let start = 0; start < rows.length; start += ROWS_AT_ONCE) {
      await this.#store.insertNew("history", rows.slice(start, start + ROWS_AT_ONCE));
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
      const masked = this.#secrets.redact(text ?? "");
      await db
        .updateTable("history")
        .set((row) => ({
          text: masked,
          terms: row.case().when("terms", "=", HIDDEN).then(HIDDEN).else(termLine(masked)).end(),
        }))
        .where("source", "in", [key, ...posts.map((post) => post.key)])
        .execute();
    });
  }

  /** Its rows stay, so that the backfill cannot bring it back, and go on following edits and deletions. */
  async hideTurn(turn: number, endedAt: number | null): Promise<void> {
    await this.add(new Map([[turn, endedAt]]));
    await this.#store.db.updateTable("history").set({ terms: HIDDEN }).where("turn", "=", turn).execute();
  }

  async showTurn(turn: number): Promise<void> {
    const { db } = this.#store;
    const rows = db.selectFrom("history").select(["id", "text"]).where("turn", "=", turn);
    for (const { id, text } of await rows.$if(this.#store.dialect === "postgres", (all) => all.forUpdate()).execute()) {
      await db
        .updateTable("history")
        .set({ terms: termLine(text) })
        .where("id", "=", id)
        .execute();
    }
  }

  /** With the reports that its turns took, which are shown in threads of their own. */
  async forgetConversation(conversation: string): Promise<void> {
    const { db } = this.#store;
    const turns = db.selectFrom("turns").select("id").where("conversation", "=", conversation);
    await db.deleteFrom("history").where("conversation", "=", conversation).execute();
    await db.deleteFrom("history").where("turn", "in", turns).execute();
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

  #rowsOf(turn: number, offset: number, said: Said[]): Row[] {
    const parts = said.flatMap((each) => {
      const whole = this.#secrets.redact(each.text).replaceAll("\0", " ").toWellFormed();
      return (whole.match(PARTS) ?? []).map((text) => ({ ...each, text }));
    });
    return parts
      .slice(0, IDS_PER_TURN / 2)
      .map((part, place) => ({ ...part, id: turn * IDS_PER_TURN + offset + place, turn, terms: termLine(part.text) }));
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
