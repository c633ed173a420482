import { ChannelType, type ForumChannel, type Guild } from "discord.js";
import { TAGS, type Tag } from "../../core/chat/board.ts";
import type { Conversations } from "../../core/chat/conversations.ts";
import { isHidden, namesBot, type Rule, toOverwrites } from "./visibility.ts";

export const FORUM = "tasks";
const TOPIC = "The task board of your Roundtable. Write in a post to steer its task, or open one to have work planned.";

export function forumChannel(guild: Guild | undefined, id: string | null | undefined): ForumChannel | undefined {
  const channel = id ? guild?.channels.cache.get(id) : undefined;
  return channel?.type === ChannelType.GuildForum ? channel : undefined;
}

/** The id of the task board's forum, once there has been one. */
export async function forumId(conversations: Conversations): Promise<string | undefined> {
  return (await conversations.get(conversations.boardId(FORUM)))?.channel ?? undefined;
}

/** As with a text channel, the topic and the bot's own rule mark one that was made just before a crash. */
export async function findOrMakeForum(guild: Guild, rules: Rule[]): Promise<ForumChannel> {
  const made = guild.channels.cache.find((each) => forumChannel(guild, each.id)?.topic === TOPIC && namesBot(each));
  return (
    forumChannel(guild, made?.id) ??
    guild.channels.create({
      type: ChannelType.GuildForum,
      name: FORUM,
      topic: TOPIC,
      availableTags: TAGS.map((name) => ({ name })),
      permissionOverwrites: toOverwrites(guild, rules),
    })
  );
}

/** The tags that are there go back with their ids, or posts would lose them. */
export async function restoreTags(forum: ForumChannel): Promise<void> {
  const missing = TAGS.filter((tag) => !tagId(forum, tag)).map((name) => ({ name }));
  if (missing.length > 0 && !isHidden(forum)) await forum.setAvailableTags([...forum.availableTags, ...missing]);
}

export function tagId(forum: ForumChannel, tag: Tag): string | undefined {
  return forum.availableTags.find(({ name }) => name === tag)?.id;
}

/** The board's own among a post's tags. */
export function tagsAmong(forum: ForumChannel, ids: string[]): Tag[] {
  return TAGS.filter((tag) => ids.includes(tagId(forum, tag) ?? ""));
}
