import type { Signals } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Conversation, Conversations } from "./conversations.ts";

export const TAGS = ["Waiting", "Working", "Review", "Blocked", "Done", "Cancelled"] as const;

export type Tag = (typeof TAGS)[number];

type Parts = { store: Store; signals: Signals; conversations: Conversations };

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
}
