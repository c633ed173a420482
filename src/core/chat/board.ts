import type { Signals } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Conversation, Conversations } from "./conversations.ts";

export const TAGS = ["Waiting", "Working", "Review", "Blocked", "Done", "Cancelled"] as const;

export type Tag = (typeof TAGS)[number];

export interface BoardPost {
  /** Its conversation's. */
  id: string;
  parent: string;
  channel: string | null;
  tag: Tag;
  /** Only where the chat shows tags: those that the post had there when last seen, and one that it may have got since. */
  shown?: Tag[];
  asked?: Tag;
}

type Parts = { store: Store; signals: Signals; conversations: Conversations };

const VALUES_PER_QUERY = 5000;

/**
 * The task board: threads that each carry a tag. The store says which tag is right, and a surface that can show tags
 * makes the chat agree. Tags have a table of their own, since a running turn keeps its conversation's row locked.
 */
export class TaskBoard {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** A post is as private as `parent`. The surface opens it with the first thing that is said in it. */
  async open(
    key: string,
    parent: Conversation,
    fields: Pick<Conversation, "host" | "title" | "opener" | "scope">,
  ): Promise<Conversation> {
    const { store, conversations } = this.#parts;
    const post = await conversations.thread(key, { ...fields, parent: parent.id, person: parent.person });
    await store.db.insertInto("tags").values({ conversation: post.id, tag: TAGS[0] }).execute();
    return post;
  }

  async retag(conversation: string, tag: Tag): Promise<void> {
    const { store, signals } = this.#parts;
    const changed = await store.db
      .updateTable("tags")
      .set({ tag })
      .where("conversation", "=", conversation)
      .where("tag", "!=", tag)
      .returning("conversation")
      .executeTakeFirst();
    if (changed) await signals.emit("tag", conversation);
  }

  async noteShown(conversation: string, tags: Tag[] | undefined, asked?: Tag): Promise<void> {
    const shown = tags ? [tags.join(" "), ...(asked ? [asked] : [])].join(">") : null;
    await this.#parts.store.db.updateTable("tags").set({ shown }).where("conversation", "=", conversation).execute();
  }

  async find(by: "id" | "channel", value: string): Promise<BoardPost | undefined> {
    return (await postsAmong(this.#parts.store, by, [value]))[0];
  }

  /** The post that a chat message of ours belongs to, wherever it stands. */
  async behind(message: string): Promise<Conversation | undefined> {
    const { store, conversations } = this.#parts;
    const row = await store.db
      .selectFrom("outbox")
      .innerJoin("tags", "tags.conversation", "outbox.conversation")
      .select("tags.conversation")
      .where("message", "=", message)
      .executeTakeFirst();
    return row && conversations.get(row.conversation);
  }

  async hasPosts(): Promise<boolean> {
    return (await this.#parts.store.db.selectFrom("tags").select("tag").limit(1).execute()).length > 0;
  }

  /** Those whose tag the chat has yet to show. */
  async due(): Promise<BoardPost[]> {
    const { store } = this.#parts;
    const rows = await store.db.selectFrom("tags").select("conversation").whereRef("shown", "<>", "tag").execute();
    return this.#ours(rows);
  }

  async withOpenCards(): Promise<BoardPost[]> {
    const { store } = this.#parts;
    return this.#ours(await store.db.selectFrom("cards").select("conversation").where("outcome", "is", null).execute());
  }

  #ours(rows: { conversation: string }[]): Promise<BoardPost[]> {
    const { store, conversations } = this.#parts;
    const ids = rows.map(({ conversation }) => conversation).filter((id) => conversations.isOurs(id));
    return postsAmong(store, "id", [...new Set(ids)]);
  }
}

/** The posts among some conversations or channels. */
export async function postsAmong(store: Store, by: "id" | "channel", values: string[]): Promise<BoardPost[]> {
  const posts: BoardPost[] = [];
  for (let start = 0; start < values.length; start += VALUES_PER_QUERY) {
    const rows = await store.db
      .selectFrom("conversations")
      .innerJoin("tags", "tags.conversation", "conversations.id")
      .select(["id", "parent", "channel", "tag", "shown"])
      .where(by, "in", values.slice(start, start + VALUES_PER_QUERY))
      .execute();
    for (const row of rows) {
      const [shown, asked] = row.shown?.split(">") ?? [];
      posts.push({ ...row, shown: shown?.split(" ").filter(Boolean), asked } as BoardPost);
    }
  }
  return posts;
}
