// Changes to channels and threads, whoever makes them, with their gateway events.
import type { ChannelBody } from "./bodies.ts";
import { fail } from "./errors.ts";
import { type Draft, postMessage } from "./messages.ts";
import { can } from "./permissions.ts";
import type { Channel, Guild, Message, User, Webhook } from "./records.ts";
import { ChannelType, hasThreads, isThread, MessageType } from "./records.ts";
import { channelJson } from "./wire.ts";
import { Intent, type World } from "./world.ts";

export function createChannel(world: World, guild: Guild, body: ChannelBody): Channel {
  if (world.channelsOf(guild).filter((it) => !isThread(it)).length >= 500) fail("tooManyChannels");
  const channel = { ...blankChannel(world.nextId(), body.type ?? ChannelType.text), guild };
  if (channel.type === ChannelType.forum) channel.tags = [];
  applyChanges(world, channel, body);
  channel.overwrites = body.permission_overwrites ?? channel.parent?.overwrites ?? [];
  world.channels.set(channel.id, channel);
  announce(world, channel, "CREATE");
  return channel;
}

export function editChannel(world: World, channel: Channel, changes: Partial<ChannelBody>): Channel {
  applyChanges(world, channel, changes);
  announce(world, channel, "UPDATE");
  return channel;
}

export function deleteChannel(world: World, channel: Channel): Channel {
  world.channels.delete(channel.id);
  for (const webhook of world.webhooksOf(channel)) world.webhooks.delete(webhook.id);
  for (const child of childrenOf(world, channel)) {
    if (isThread(child)) world.channels.delete(child.id);
    else editChannel(world, child, { parent_id: null });
  }
  announce(world, channel, "DELETE");
  return channel;
}

/** A thread that starts from a message shares that message's id. */
export function createThread(world: World, maker: User, parent: Channel, body: ChannelBody, from?: Message): Channel {
  const { name, type = ChannelType.thread } = body;
  if (!hasThreads(parent)) fail("wrongChannelType");
  if (from && world.channels.has(from.id)) fail("threadExists");
  const thread = { ...blankChannel(from?.id ?? world.nextId(), type), name, parent, guild: parent.guild };
  thread.members.add(maker);
  world.channels.set(thread.id, thread);
  if (can(world.bot, "ViewChannel", thread)) {
    world.dispatch("THREAD_CREATE", { ...channelJson(thread), newly_created: true }, Intent.guilds);
  }
  if (from) postMessage(world, thread, { author: maker, type: MessageType.threadStarter, replyTo: from }, {});
  else if (type === ChannelType.thread && parent.type === ChannelType.text) {
    postMessage(world, parent, { author: maker, type: MessageType.threadCreated }, { content: name });
  }
  return thread;
}

/** A post's starter has the post's id. Discord tells of the two in either order, and the starter may lag. */
export function createPost(world: World, maker: User, forum: Channel, body: ChannelBody) {
  const post: Channel = { ...blankChannel(world.nextId(), ChannelType.thread), parent: forum, guild: forum.guild };
  applyChanges(world, post, { applied_tags: [], ...body });
  post.members.add(maker);
  world.channels.set(post.id, post);
  return {
    post,
    announce(): void {
      if (!can(world.bot, "ViewChannel", post)) return;
      world.dispatch("THREAD_CREATE", { ...channelJson(post), newly_created: true }, Intent.guilds);
    },
    start: (draft: Draft): Message => postMessage(world, post, { author: maker, id: post.id }, draft),
  };
}

export function directChannel(world: World, user: User): Channel {
  const known = world.channels.values().find((it) => it.type === ChannelType.direct && it.members.has(user));
  const channel = known ?? { ...blankChannel(world.nextId(), ChannelType.direct), name: `@${user.name}` };
  channel.members.add(user);
  world.channels.set(channel.id, channel);
  return channel;
}

export function deleteWebhook(world: World, { id, channel }: Webhook): void {
  world.webhooks.delete(id);
  world.dispatch("WEBHOOKS_UPDATE", { guild_id: channel.guild?.id, channel_id: channel.id }, Intent.webhooks);
}

export function childrenOf(world: World, parent: Channel): Channel[] {
  return [...world.channels.values()].filter((channel) => channel.parent === parent);
}

function blankChannel(id: string, type: number): Channel {
  return { id, type, name: "", overwrites: [], members: new Set(), messages: [], typing: [] };
}

function applyChanges(world: World, channel: Channel, changes: Partial<ChannelBody>): void {
  const { name, topic, parent_id, permission_overwrites, archived, locked, available_tags, applied_tags } = changes;
  if (applied_tags?.some((id) => !channel.parent?.tags?.some((tag) => tag.id === id))) fail("unknownTag");
  if (applied_tags) channel.appliedTags = applied_tags;
  if (available_tags) offerTags(world, channel, available_tags);
  if (locked !== undefined) channel.locked = locked;
  if (parent_id) channel.parent = categoryWithRoom(world, parent_id, channel);
  if (parent_id === null) channel.parent = undefined;
  if (name) channel.name = channel.type === ChannelType.text ? name.toLowerCase().replaceAll(/\s+/g, "-") : name;
  if (topic !== undefined) channel.topic = topic;
  if (permission_overwrites) channel.overwrites = permission_overwrites;
  if (archived !== undefined) channel.archivedAt = archived ? world.now() : undefined;
}

/** A tag that is sent without its id is a new one, and posts lose those that are gone. */
function offerTags(world: World, forum: Channel, wanted: NonNullable<ChannelBody["available_tags"]>): void {
  const tags = wanted.map(({ id = world.nextId(), name }) => ({ id, name }));
  forum.tags = tags;
  for (const post of childrenOf(world, forum)) {
    post.appliedTags = post.appliedTags?.filter((id) => tags.some((tag) => tag.id === id));
  }
}

function categoryWithRoom(world: World, id: string, newcomer: Channel): Channel {
  const category = world.channels.get(id);
  if (category?.type !== ChannelType.category) fail("invalidForm", "parent_id is not a category");
  const others = childrenOf(world, category).filter((channel) => channel !== newcomer);
  return others.length < 50 ? category : fail("invalidForm", "Maximum number of channels in category reached (50)");
}

function announce(world: World, channel: Channel, change: "CREATE" | "UPDATE" | "DELETE"): void {
  if (!channel.guild?.members.has(world.bot.id)) return;
  if (!isThread(channel)) world.dispatch(`CHANNEL_${change}`, world.onGateway(channel), Intent.guilds);
  else if (can(world.bot, "ViewChannel", channel))
    world.dispatch(`THREAD_${change}`, channelJson(channel), Intent.guilds);
}
