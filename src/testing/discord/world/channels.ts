// Changes to channels and threads, whoever makes them, with their gateway events.
import type { ChannelBody } from "./bodies.ts";
import { fail } from "./errors.ts";
import { postMessage } from "./messages.ts";
import { can } from "./permissions.ts";
import type { Channel, Guild, Message, User, Webhook } from "./records.ts";
import { ChannelType, hasThreads, isThread, MessageType } from "./records.ts";
import { channelJson } from "./wire.ts";
import { Intent, type World } from "./world.ts";

export function createChannel(world: World, guild: Guild, body: ChannelBody): Channel {
  if (world.channelsOf(guild).filter((it) => !isThread(it)).length >= 500) fail("tooManyChannels");
  const channel = { ...blankChannel(world.nextId(), body.type ?? ChannelType.text), guild };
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
  const { name, topic, parent_id, permission_overwrites, archived } = changes;
  if (parent_id) channel.parent = categoryWithRoom(world, parent_id, channel);
  if (parent_id === null) channel.parent = undefined;
  if (name) channel.name = channel.type === ChannelType.text ? name.toLowerCase().replaceAll(/\s+/g, "-") : name;
  if (topic !== undefined) channel.topic = topic;
  if (permission_overwrites) channel.overwrites = permission_overwrites;
  if (archived !== undefined) channel.archivedAt = archived ? world.now() : undefined;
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
