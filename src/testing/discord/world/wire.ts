// Records as Discord's JSON.
import { hash } from "node:crypto";
import { bitsOf } from "./permissions.ts";
import { type Channel, type Guild, isThread, type Message, type Role, type User, type Webhook } from "./records.ts";

export const DISCORD_EPOCH = 1_420_070_400_000;

function iso(time: number): string {
  return new Date(time).toISOString();
}

/** When the object with this id was made. */
export function madeAt(id: string): string {
  return iso(Number(BigInt(id) >> 22n) + DISCORD_EPOCH);
}

/** Fields that Discord always sends and that have one value here. `names` is separated by spaces. */
export function fill(value: null | false | 0, names: string): object {
  return Object.fromEntries(names.split(" ").map((name) => [name, value]));
}

export function userJson({ id, name, bot }: User): object {
  const names = bot ? { username: name, global_name: null } : { username: name.toLowerCase(), global_name: name };
  return { id, ...names, bot, discriminator: "0", avatar: null, primary_guild: null, flags: 0, public_flags: 0 };
}

export function memberJson(guild: Guild, user: User): object {
  const blanks = {
    ...fill(null, "avatar banner nick premium_since communication_disabled_until"),
    ...fill(false, "pending mute deaf"),
  };
  return { ...blanks, user: userJson(user), roles: guild.members.get(user.id), joined_at: madeAt(guild.id), flags: 0 };
}

export function roleJson({ id, name, permissions }: Role, position: number): object {
  const colors = { primary_color: 0, secondary_color: null, tertiary_color: null };
  const blanks = { ...fill(false, "hoist managed mentionable"), icon: null, unicode_emoji: null, color: 0, flags: 0 };
  return { ...blanks, id, name, permissions: String(permissions), position, colors };
}

export function guildJson({ id, name, roles }: Guild, owner: User): object {
  return {
    ...fill(null, "icon description home_header splash discovery_splash banner application_id afk_channel_id"),
    ...fill(null, "system_channel_id widget_channel_id rules_channel_id safety_alerts_channel_id vanity_url_code"),
    ...fill(null, "public_updates_channel_id max_presences incidents_data"),
    ...fill(0, "system_channel_flags verification_level default_message_notifications mfa_level nsfw_level"),
    ...fill(0, "explicit_content_filter premium_tier premium_subscription_count"),
    ...fill(0, "max_video_channel_users max_stage_video_channel_users"),
    ...fill(false, "widget_enabled premium_progress_bar_enabled nsfw"),
    ...{ region: "deprecated", preferred_locale: "en-US", afk_timeout: 300, max_members: 500_000 },
    ...{ id, name, owner_id: owner.id, roles: roles.map(roleJson), features: [], emojis: [], stickers: [] },
  };
}

export function channelJson(channel: Channel): object {
  const { id, type, name, guild, parent, members, messages, archivedAt } = channel;
  const common = { id, type, flags: 0, last_message_id: messages.at(-1)?.id ?? null };
  if (!guild) return { ...common, recipients: [...members].map(userJson) };
  const placed = { ...common, name, guild_id: guild.id, parent_id: parent?.id ?? null };
  if (!isThread(channel)) {
    const available_tags = channel.tags?.map((tag) => ({ ...tag, moderated: false, emoji_id: null, emoji_name: null }));
    const { topic = null, overwrites: permission_overwrites } = channel;
    return { ...placed, position: 0, topic, permission_overwrites, available_tags };
  }
  const archive = { archived: Boolean(archivedAt), archive_timestamp: archivedAt ? iso(archivedAt) : madeAt(id) };
  const thread_metadata = { ...archive, auto_archive_duration: 1440, locked: channel.locked ?? false };
  const counts = { member_count: members.size, message_count: messages.length, total_message_sent: messages.length };
  return { ...placed, ...counts, thread_metadata, applied_tags: channel.appliedTags, owner_id: [...members][0]?.id };
}

export function placeholderJson({ id, type, guild, parent }: Channel): object {
  const permission_overwrites = [{ id: guild?.id, type: 0, allow: "0", deny: String(bitsOf(["ViewChannel"])) }];
  const blanks = { name: "___hidden___", topic: null, last_message_id: null, flags: 1 << 17, position: 0 };
  return { ...blanks, id, type, guild_id: guild?.id, parent_id: parent?.id ?? null, permission_overwrites };
}

export function webhookJson({ id, token, name, avatar, channel }: Webhook, bot: User): object {
  const place = { channel_id: channel.id, guild_id: channel.guild?.id, application_id: bot.id };
  return { ...place, id, type: 1, token, name, avatar: avatar && hash("md5", avatar), user: userJson(bot) };
}

export function messageJson(message: Message, users: Map<string, User>, nested = false): object {
  const { id, channel, author, nonce, replyTo, forwarded } = message;
  const json = { ...contentJson(message, users), id, nonce, channel_id: channel.id, author: userJson(author) };
  const referenced = replyTo && !replyTo.deleted && !nested ? messageJson(replyTo, users, true) : null;
  return {
    ...json,
    ...fill(false, "pinned tts"),
    webhook_id: message.webhookId,
    application_id: message.applicationId,
    mention_everyone: message.mentions.includes("everyone"),
    reactions: [...message.reactions].map((name) => ({ emoji: { id: null, name }, count: 1, me: true })),
    ...(replyTo && { message_reference: referenceJson(0, replyTo) }),
    ...(replyTo && !nested && { referenced_message: referenced }),
    ...(forwarded && { message_reference: referenceJson(1, forwarded) }),
    ...(forwarded && { message_snapshots: [{ message: contentJson(forwarded, users) }] }),
  };
}

function referenceJson(type: number, { id, channel }: Message): object {
  return { type, message_id: id, channel_id: channel.id, guild_id: channel.guild?.id };
}

function contentJson(message: Message, users: Map<string, User>): object {
  const { type, content, flags, mentions, versions, channel } = message;
  const lastEdit = versions.length > 1 ? versions.at(-1) : undefined;
  return {
    type,
    content,
    flags,
    timestamp: iso(message.createdAt),
    edited_timestamp: lastEdit ? iso(lastEdit.at) : null,
    mentions: mentions.flatMap((id) => users.get(id) ?? []).map(userJson),
    mention_roles: mentions.filter((id) => channel.guild?.roles.some((role) => role.id === id)),
    embeds: message.embeds.map((embed) => ({ type: "rich", ...embed })),
    attachments: message.files.map(({ id, name, data, url, contentType }) => {
      return { id, filename: name, size: data.length, url, proxy_url: url, content_type: contentType };
    }),
    components: message.buttons.map((row, y) => {
      return { type: 1, id: y * 6 + 1, components: row.map((button, x) => ({ ...button, id: y * 6 + x + 2 })) };
    }),
    ...message.extra,
  };
}

/** What remains of a message for an application without the Message Content intent. */
export function withoutContent(json: object): object {
  return { ...json, content: "", embeds: [], attachments: [], components: [] };
}
