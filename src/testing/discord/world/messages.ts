// Changes to messages, whoever makes them, with their gateway events.
import type { MessageBody } from "./bodies.ts";
import { fail } from "./errors.ts";
import { can } from "./permissions.ts";
import type { Attachment, Channel, Message, Upload } from "./records.ts";
import { ChannelType, isThread, MessageFlag, MessageType } from "./records.ts";
import { channelJson, memberJson, messageJson } from "./wire.ts";
import { Intent, type World } from "./world.ts";

export type Draft = MessageBody & { uploads?: Upload[] };
type Origin = Pick<Message, "author"> &
  Partial<Pick<Message, "id" | "type" | "webhookId" | "applicationId" | "avatar" | "replyTo" | "forwarded" | "extra">>;

export function postMessage(world: World, channel: Channel, origin: Origin, draft: Draft): Message {
  if (channel.type === ChannelType.category || channel.type === ChannelType.forum) fail("wrongChannelType");
  if (origin.author === world.bot || origin.webhookId) checkUnlocked(world, channel, origin);
  const type = origin.replyTo ? MessageType.reply : MessageType.plain;
  const message: Message = {
    ...{ id: world.nextId(), type, channel, createdAt: world.now(), nonce: draft.nonce, flags: draft.flags ?? 0 },
    ...{ content: "", buttons: [], embeds: [], files: [], mentions: [], pinged: [], versions: [], deleted: false },
    reactions: new Set(),
    ...origin,
  };
  revise(world, message, draft);
  world.messages.set(message.id, message);
  if (message.flags & MessageFlag.ephemeral) return message;
  if (channel.archivedAt) {
    channel.archivedAt = undefined;
    world.dispatch("THREAD_UPDATE", channelJson(channel), Intent.guilds);
  }
  if (isThread(channel) && !origin.webhookId) channel.members.add(origin.author);
  channel.messages.push(message);
  announce(world, "MESSAGE_CREATE", message);
  return message;
}

export function editMessage(world: World, message: Message, draft: Draft): Message {
  if (message.deleted) fail("unknownMessage");
  if (message.channel.archivedAt) fail("threadArchived");
  revise(world, message, draft);
  announce(world, "MESSAGE_UPDATE", message);
  return message;
}

export function deleteMessage(world: World, message: Message): void {
  const { messages } = message.channel;
  const index = countBefore(messages, BigInt(message.id));
  if (messages[index] === message) messages.splice(index, 1);
  world.messages.delete(message.id);
  message.deleted = true;
  announce(world, "MESSAGE_DELETE", message);
}

/** How many of these messages, which are in order, have a smaller id. */
export function countBefore(messages: Message[], id: bigint): number {
  let [low, high] = [0, messages.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (BigInt((messages[middle] as Message).id) < id) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** Without the Message Content intent, a bot reads only direct messages, its own and those that mention it. */
export function isPrivileged({ bot }: World, { channel, author, mentions }: Message): boolean {
  return Boolean(channel.guild) && author !== bot && !mentions.includes(bot.id);
}

/** A reply to an interaction has the bot's id as its webhook's, and is let through. */
function checkUnlocked({ bot }: World, channel: Channel, { webhookId }: Origin): void {
  const mayWrite = webhookId ? webhookId === bot.id : can(bot, "ManageThreads", channel);
  if (channel.locked && !mayWrite) fail("threadLocked");
}

/** Fields that the draft leaves out stay as they are. A refused draft changes nothing. */
function revise(world: World, message: Message, draft: Draft): void {
  const { components: buttons = message.buttons, embeds = message.embeds, uploads = [] } = draft;
  const content = draft.content === undefined ? message.content : (draft.content ?? "").trim();
  const kept = message.files.filter((file) => draft.attachments?.some(({ id }) => id === file.id) ?? true);
  const loading = (draft.flags ?? 0) & MessageFlag.loading;
  const mayBeEmpty = loading || message.extra || message.forwarded || message.type === MessageType.threadStarter;
  if (!content && buttons.length + embeds.length + kept.length + uploads.length === 0 && !mayBeEmpty) {
    fail("emptyMessage");
  }
  const files = [...kept, ...uploads.map((upload) => attach(world, upload))];
  // Of the flags, an edit can change only that for previews.
  const noPreviews = (draft.flags ?? message.flags) & MessageFlag.noPreviews;
  const flags = (message.flags & ~MessageFlag.loading & ~MessageFlag.noPreviews) | loading | noPreviews;
  Object.assign(message, { content, buttons, embeds, files, flags });
  message.mentions = mentionsIn(message, draft);
  message.pinged = [...new Set([...message.pinged, ...message.mentions])];
  message.versions.push({ content, buttons, at: world.now() });
}

function attach(world: World, upload: Upload): Attachment {
  const id = world.nextId();
  const attachment = { ...upload, id, url: `${world.origin}/attachments/${id}/${encodeURIComponent(upload.name)}` };
  world.attachments.set(id, attachment);
  return attachment;
}

function mentionsIn({ content, type, replyTo, webhookId }: Message, { allowed_mentions: allowed }: Draft): string[] {
  const parsed = allowed?.parse ?? (webhookId ? ["users"] : ["users", "roles", "everyone"]);
  const mentioned = new Set<string>();
  for (const [, sigil, id = ""] of content.matchAll(/<@([!&]?)(\d+)>/g)) {
    const kind = sigil === "&" ? "roles" : "users";
    if (parsed.includes(kind) || allowed?.[kind].includes(id)) mentioned.add(id);
  }
  if (parsed.includes("everyone") && /@(everyone|here)/.test(content)) mentioned.add("everyone");
  if (replyTo && type === MessageType.reply && (allowed?.replied_user ?? true)) mentioned.add(replyTo.author.id);
  return [...mentioned];
}

function announce(world: World, name: string, message: Message): void {
  const { id, channel, author } = message;
  const { guild } = channel;
  if (message.flags & MessageFlag.ephemeral) return;
  if (can(world.bot, "ViewChannel", channel)) {
    const place = { id, channel_id: channel.id, guild_id: guild?.id };
    const member = guild && !message.webhookId ? { ...memberJson(guild, author), user: undefined } : undefined;
    const data = message.deleted ? {} : { ...messageJson(message, world.users), member, channel_type: channel.type };
    const intent = guild ? Intent.guildMessages : Intent.directMessages;
    world.dispatch(name, { ...place, ...data }, intent, !message.deleted && isPrivileged(world, message));
  }
  world.events.emit("message", message);
}
