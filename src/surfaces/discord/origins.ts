// A task's post takes its privacy from the conversation where its project began, and stands there if it has no thread.
import { postsAmong } from "../../core/chat/board.ts";
import type { Conversation, Conversations } from "../../core/chat/conversations.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

interface Parts {
  store: Store;
  conversations: Conversations;
}

/** Set for a conversation that has no thread, and will get none. */
export function inPlace(store: Store, conversation: string): Setting<true> {
  return new Setting(store, `discord.inPlace/${conversation}`);
}

/** For each post among `list`, by id. It costs a query for each place where a project began, and none for a post. */
export async function originsOf(
  parts: Parts,
  list: Conversation[],
): Promise<Map<string, { origin: Conversation; inForum: boolean }>> {
  const ids = list.filter(({ kind, parent }) => kind === "thread" && parent).map(({ id }) => id);
  const posts = await postsAmong(parts.store, "id", ids);
  if (posts.length === 0) return new Map();
  const found = await Promise.all(
    [...new Set(posts.map(({ parent }) => parent))].map((id) => parts.conversations.get(id)),
  );
  const parents = new Map(found.filter((parent) => parent !== undefined).map((parent) => [parent.id, parent]));
  const above = await originsOf(parts, [...parents.values()]);
  return new Map(
    posts.flatMap(({ id, parent, shown }) => {
      const origin = above.get(parent)?.origin ?? parents.get(parent);
      return origin ? [[id, { origin, inForum: shown !== undefined }]] : [];
    }),
  );
}

/** The channel in which a post's messages stand when they are in place. */
export async function channelAround({ conversations }: Parts, parent: string | null): Promise<string | undefined> {
  for (let id = parent; id; ) {
    const conversation = await conversations.get(id);
    if (conversation?.channel) return conversation.channel;
    id = conversation?.parent ?? null;
  }
  return undefined;
}

/** A conversation's own channel, which it may have got since it was read. For a post, also the one around it. */
export async function channelsOf(
  parts: Parts,
  { id, kind, parent, channel }: Conversation,
): Promise<{ own: string | null; around?: string }> {
  const [post] = await postsAmong(parts.store, "id", kind === "thread" && parent ? [id] : []);
  if (post) return { own: post.channel, around: await channelAround(parts, parent) };
  return { own: channel ?? (await parts.conversations.get(id))?.channel ?? null };
}

/** For a message of the bot's or an agent's. */
export async function conversationBehind({ store }: Parts, message: string | undefined): Promise<string | undefined> {
  if (!message) return undefined;
  const rows = store.db.selectFrom("outbox").select("conversation").where("message", "=", message);
  return (await rows.executeTakeFirst())?.conversation;
}
