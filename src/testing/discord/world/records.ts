// What the loopback Discord stores. Tests read these same objects, which change in place.
import type { PermissionName } from "./permission-bits.ts";

export interface DiscordOptions {
  /** The names of the servers that the bot is in. With none, it waits for `join()`. */
  guilds?: string[];
  /** The Message Content switch of the developer portal; on by default. */
  messageContent?: boolean;
  /** The bot has every permission but Administrator and these. */
  lacks?: PermissionName[];
  /** The names of each person's roles, in every server. */
  roles?: { owner?: string[]; alice?: string[]; bob?: string[] };
  /** The servers require two-factor authentication, which the application's owner lacks. */
  requiresTwoFactor?: boolean;
  /** Whether the servers may have forums that the bot makes; they may by default. */
  forums?: boolean;
  /** Further settings of the application in the developer portal, as the API names them. */
  portal?: { interactions_endpoint_url?: string; bot_require_code_grant?: boolean };
  heartbeatMs?: number;
  /** The time for the first response to an interaction; Discord's 3 s by default. */
  interactionMs?: number;
  /** The clock behind ids and timestamps. Run it behind to make old messages. */
  now?: () => number;
}

export interface User {
  id: string;
  name: string;
  bot: boolean;
}

export interface Role {
  id: string;
  name: string;
  permissions: bigint;
}

export interface Guild {
  id: string;
  name: string;
  /** The @everyone role has the server's id. */
  roles: Role[];
  /** Role ids by user id. */
  members: Map<string, string[]>;
  commands: Command[];
}

export interface Command {
  name: string;
  description: string;
  type: number;
  id?: string;
  required?: boolean;
  autocomplete?: boolean;
  /** Where a global command exists: 0 is servers, and 1 direct messages. */
  contexts?: number[];
  choices?: { name: string; value: string | number }[];
  options?: Command[];
}

export interface Overwrite {
  id: string;
  /** 0 for a role, 1 for a member. */
  type: 0 | 1;
  allow: string;
  deny: string;
}

export const ChannelType = {
  text: 0,
  direct: 1,
  voice: 2,
  category: 4,
  thread: 11,
  privateThread: 12,
  forum: 15,
} as const;

export interface ForumTag {
  id: string;
  name: string;
}

export interface Channel {
  id: string;
  type: number;
  name: string;
  guild?: Guild;
  /** A channel's category, or a thread's channel. */
  parent?: Channel;
  topic?: string | null;
  overwrites: Overwrite[];
  /** Who is in a thread, its maker first; or the person in a direct message. */
  members: Set<User>;
  archivedAt?: number;
  locked?: boolean;
  /** The tags that a forum offers. */
  tags?: ForumTag[];
  /** The ids of a forum post's tags. */
  appliedTags?: string[];
  /** Oldest first, without deleted and ephemeral messages. */
  messages: Message[];
  /** When the bot said that it was typing. */
  typing: number[];
}

export function isThread(channel: Channel): boolean {
  return channel.type === ChannelType.thread || channel.type === ChannelType.privateThread;
}

export function hasThreads(channel: Channel): boolean {
  return channel.type === ChannelType.text || channel.type === ChannelType.forum;
}

export interface Button {
  style: number;
  label?: string;
  custom_id?: string;
  disabled?: boolean;
}

export interface Upload {
  name: string;
  data: Buffer;
  contentType?: string;
}

export interface Attachment extends Upload {
  id: string;
  url: string;
}

export const MessageType = { plain: 0, threadCreated: 18, reply: 19, threadStarter: 21 } as const;
export const MessageFlag = { ephemeral: 1 << 6, loading: 1 << 7, noPreviews: 1 << 2, silent: 1 << 12 } as const;

export interface Message {
  id: string;
  type: number;
  channel: Channel;
  author: User;
  webhookId?: string;
  /** The application that owns its webhook. */
  applicationId?: string;
  /** The emoji with which the bot has reacted. */
  reactions: Set<string>;
  /** A webhook message's picture: the `avatar_url` sent with it, or else its webhook's data URI. */
  avatar?: string | null;
  content: string;
  /** Rows of buttons. */
  buttons: Button[][];
  embeds: object[];
  files: Attachment[];
  flags: number;
  /** Further fields of Discord's JSON, such as `poll` or `sticker_items`. */
  extra?: object;
  nonce?: string | number;
  /** The message that this one answers, or that its thread started from. */
  replyTo?: Message;
  forwarded?: Message;
  /** The user and role ids, or "everyone", that the present text mentions and `allowed_mentions` lets through. */
  mentions: string[];
  /** Everyone whom any version mentioned in that way. */
  pinged: string[];
  createdAt: number;
  /** Every state of the message, from the first to the present one. */
  versions: { content: string; buttons: Button[][]; at: number }[];
  deleted: boolean;
}

export interface Webhook {
  id: string;
  token: string;
  name: string;
  /** A data URI. */
  avatar: string | null;
  channel: Channel;
}

export const InteractionType = { command: 2, button: 3, autocomplete: 4, modal: 5 } as const;

export interface Interaction {
  id: string;
  token: string;
  type: number;
  channel: Channel;
  expiresAt: number;
  acknowledged: boolean;
  /** What `@original` means: the first reply, or until there is one the message whose button was pressed. */
  original?: Message;
  /** The reply and its follow-ups, ephemeral ones included. */
  replies: Message[];
  choices: { name: string; value: string | number }[];
  /** The form that the bot has opened in response. */
  modal?: { custom_id: string; title: string; components: { components: { custom_id: string; label: string }[] }[] };
}
