import { setTimeout as sleep } from "node:timers/promises";
import { triggerOf } from "../../lib/access.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { cut, small, withoutSmallPrint } from "../../lib/text/words.ts";
import type { Signals } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Surface } from "../chat/surface.ts";

export interface Button {
  /** `<action>:<argument>`; a feature handles each action. */
  id: string;
  label: string;
  tone?: "yes" | "no";
}

export interface FileToSend {
  name: string;
  bytes: Uint8Array;
}

/** What one chat message should say. */
export interface Page {
  text: string;
  buttons?: Button[];
  /** The one person whom it notifies, or after an & a role. */
  ping?: string;
  /** It notifies nobody. That is settled when it is first sent. */
  silent?: boolean;
  /** It shows a state that keeps changing, so no other post waits for the gap between its edits. */
  live?: boolean;
  /** The person whom it answers. They get it directly if its conversation refuses it. */
  answers?: string;
  /** Where it goes instead, with a ping, if its conversation refuses it. */
  fallback?: { conversation: string; ping: string };
}

/** Something to show, of any length. */
export interface Post extends Page {
  /** The agent that says it. Without one, the bot itself does. */
  speaker?: string;
  /** A small line of the bot's own, above the footer. */
  receipt?: string;
  footer?: string;
  file?: FileToSend;
  /** The text is still growing. */
  draft?: boolean;
  /** It holds text from the web, which stays untrusted however an agent comes to read it. */
  untrusted?: boolean;
}

interface Row {
  key: string;
  speaker: string | null;
  post: string;
  file: string | null;
  untrusted: number;
}

type Progress = { key: string; post: string | null; version: number; delivered: number; message: string | null };

const MOST_PAGES = 5;
const POLL = 25;

/**
 * Everything shown to people: a row for each chat message, holding what it should say. The courier closes the gap
 * between these rows and the chat. Secrets are masked here, so nothing that is shown can miss that.
 */
export class Outbox {
  readonly #store: Store;
  readonly #signals: Signals;
  readonly #secrets: Secrets;
  readonly #surface: Pick<Surface, "paginate" | "owner">;

  constructor(store: Store, signals: Signals, secrets: Secrets, surface: Pick<Surface, "paginate" | "owner">) {
    this.#store = store;
    this.#signals = signals;
    this.#secrets = secrets;
    this.#surface = surface;
  }

  /** Shows one post. The same key again changes it in place. */
  say(key: string, conversation: string, post: Post): Promise<void> {
    return this.show(key, conversation, { post });
  }

  /** Shows a post unless one with that key has been shown before. */
  async sayOnce(key: string, conversation: string, post: Post): Promise<void> {
    if ((await this.rowsOf(key)).length === 0) await this.say(key, conversation, post);
  }

  /** Makes a bundle consist of exactly these posts: new ones are sent, changed ones edited, the others removed. */
  async show(bundle: string, conversation: string, posts: Record<string, Post>): Promise<void> {
    const wanted: Row[] = [];
    for (const [name, post] of Object.entries(posts)) wanted.push(...(await this.#layOut(`${bundle}/${name}`, post)));
    await this.#store.transaction(async () => {
      const stored = new Map((await this.rowsOf(bundle)).map((row) => [row.key, row.post]));
      const changed = wanted.filter((row) => stored.get(row.key) !== row.post);
      const stale = [...stored].filter(([key, post]) => post !== null && !wanted.some((row) => row.key === key));
      for (const row of changed) {
        if (stored.has(row.key)) await this.#rewrite(row.key, row.post);
        else await this.#store.insertNew("outbox", [{ ...row, bundle, conversation }]);
      }
      for (const [key] of stale) await this.#rewrite(key, null);
      if (changed.length + stale.length > 0) await this.#signals.emit("outbox", conversation);
    });
  }

  /** Puts a small line in place of the small print that a bundle ends with, and these buttons in place of its own. */
  async stamp(bundle: string, conversation: string, line: string, offered?: Button[] | "its own"): Promise<void> {
    const last = (await this.rowsOf(bundle)).findLast(({ post }) => post !== null);
    if (!last?.post) return;
    const { text, buttons, ...page }: Page = JSON.parse(last.post);
    await this.#rewrite(
      last.key,
      JSON.stringify({
        ...page,
        buttons: offered === "its own" ? buttons : offered,
        text: `${withoutSmallPrint(text)}\n${small(line)}`.trimStart(),
      }),
    );
    await this.#signals.emit("outbox", conversation);
  }

  /** Nothing that waits to be sent, edited or removed in a conversation will be. */
  async giveUp(conversation: string): Promise<void> {
    await this.#store.db
      .updateTable("outbox")
      .set((row) => ({ delivered: row.ref("version"), attempt: null, file: null }))
      .where("conversation", "=", conversation)
      .whereRef("version", ">", "delivered")
      .execute();
  }

  rowsOf(bundle: string): Promise<Progress[]> {
    return this.#store.db
      .selectFrom("outbox")
      .select(["key", "post", "version", "delivered", "message"])
      .where("bundle", "=", bundle)
      .orderBy("id")
      .execute();
  }

  /** Waits, for a time, until the courier has dealt with each post of a bundle at least once. */
  async delivered(bundle: string, patienceMs: number): Promise<boolean> {
    for (let waited = 0; waited < patienceMs; waited += POLL) {
      if ((await this.rowsOf(bundle)).every((row) => row.delivered > 0)) return true;
      await sleep(POLL);
    }
    return false;
  }

  /** Whether the chat has yet to catch up with a bundle. */
  async isOnItsWay(bundle: string): Promise<boolean> {
    return (await this.rowsOf(bundle)).some(({ version, delivered }) => version > delivered);
  }

  /** Which of our posts a chat message is, if any. */
  identify(message: string): Promise<{ key: string; bundle: string; speaker: string | null } | undefined> {
    return this.#store.db
      .selectFrom("outbox")
      .select(["key", "bundle", "speaker"])
      .where("message", "=", message)
      .executeTakeFirst();
  }

  /** What a chat message should say, unless it is to be changed or removed anyway. */
  async settledPage(message: string): Promise<Page | undefined> {
    const row = await this.#store.db
      .selectFrom("outbox")
      .select("post")
      .where("message", "=", message)
      .whereRef("version", "=", "delivered")
      .executeTakeFirst();
    return row?.post ? JSON.parse(row.post) : undefined;
  }

  /** Makes a chat message due again, unless what it was seen to say is right. */
  async correct(message: string, seen?: Page): Promise<void> {
    const row = await this.#store.db
      .updateTable("outbox")
      .set((row) => ({ version: row("version", "+", 1) }))
      .where("message", "=", message)
      .where("post", "!=", JSON.stringify(seen ?? {}))
      .returning("conversation")
      .executeTakeFirst();
    if (row) await this.#signals.emit("outbox", row.conversation);
  }

  /** The bundle of the newest thing that any agent has said in a conversation. */
  async lastSaid(conversation: string): Promise<string | undefined> {
    const row = await this.#store.db
      .selectFrom("outbox")
      .select("bundle")
      .where("conversation", "=", conversation)
      .where("speaker", "is not", null)
      .where("post", "is not", null)
      .orderBy("id", "desc")
      .limit(1)
      .executeTakeFirst();
    return row?.bundle;
  }

  async #layOut(key: string, post: Post): Promise<Row[]> {
    // Masked before it is split, so that no secret can hide across two messages.
    const whole = post.text.toWellFormed();
    const text = post.draft ? this.#secrets.redactDraft(whole) : this.#secrets.redact(whole);
    const all = await this.#surface.paginate(text);
    const asFile = all.length > MOST_PAGES && !post.draft;
    const pages = all.slice(0, asFile ? 1 : MOST_PAGES);
    const file = asFile ? { name: "reply.md", bytes: Buffer.from(marked(text)) } : post.file;
    const footer = [asFile && "continued in the file", post.footer].filter(Boolean).join(" · ");
    // A trigger is nobody to notify, but its cards wait for the owner.
    const forTrigger = triggerOf(post.ping ?? "") !== undefined;
    const ping = forTrigger ? post.buttons && (await this.#surface.owner())?.id : post.ping;
    if (post.receipt) await this.#addLine(pages, small(this.#secrets.redact(post.receipt)));
    const masked = (button: Button): Button => ({ ...button, label: cut(this.#secrets.redact(button.label), 80) });
    return pages.map((body, index) => {
      const last = index === pages.length - 1;
      const page: Page = {
        text: last && footer ? `${body}\n${small(cut(footer, 110))}` : body,
        buttons: last ? post.buttons?.map(masked) : undefined,
        ping: index === 0 ? ping : undefined,
        silent: index > 0 || post.silent || undefined,
        live: post.live,
        answers: triggerOf(post.answers ?? "") ? undefined : post.answers,
        fallback: post.fallback,
      };
      return {
        // A file goes with a new message, never with an edit of the draft.
        key: `${key}/${asFile && last ? "file" : index}`,
        speaker: post.speaker ?? null,
        post: JSON.stringify(page),
        untrusted: Number(post.untrusted === true),
        file: last && file ? this.#packed(file) : null,
      };
    });
  }

  /** After the text is split, so that no code block that the text leaves open can swallow the line. */
  async #addLine(pages: string[], line: string): Promise<void> {
    const joined = [...pages.slice(-1), line].join("\n");
    if ((await this.#surface.paginate(joined)).length > 1) pages.push(line);
    else pages.splice(-1, 1, joined);
  }

  #packed({ name, bytes }: FileToSend): string {
    const base64 = this.#secrets.redactBytes(bytes).toString("base64");
    return JSON.stringify({ name: this.#secrets.redact(name), base64 });
  }

  async #rewrite(key: string, post: string | null): Promise<void> {
    await this.#store.db
      .updateTable("outbox")
      .set((row) => ({ post, version: row("version", "+", 1) }))
      .where("key", "=", key)
      .execute();
  }
}

/** Without a byte-order mark, Discord's preview guesses the encoding, and often wrongly. */
function marked(text: string): string {
  return /^\p{ASCII}*$/u.test(text) ? text : `\ufeff${text}`;
}

/** What a conversation shows last, oldest first, for a surface that keeps no history of its own. */
export async function latestPages(
  store: Store,
  conversation: string,
  limit: number,
  before?: string,
): Promise<(Page & { speaker: string | null; message: string })[]> {
  const rows = await store.db
    .selectFrom("outbox")
    .select(["speaker", "post", "message"])
    .where("message", "is not", null)
    .where("conversation", "=", conversation)
    .where("post", "is not", null)
    .$if(before !== undefined, (select) => select.where("message", "<", before ?? ""))
    .orderBy("id", "desc")
    .limit(limit)
    .execute();
  return rows.reverse().map(({ post, ...row }) => ({ ...JSON.parse(post ?? ""), ...row }));
}
