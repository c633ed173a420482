import { type GuildBasedChannel, PermissionsBitField, type PermissionsString, RESTJSONErrorCodes } from "discord.js";
import { hasCode } from "./errors.ts";

/** What the bot needs within a channel. */
export const IN_CHANNEL: PermissionsString[] = [
  "ViewChannel",
  "SendMessages",
  "SendMessagesInThreads",
  "CreatePublicThreads",
  "ReadMessageHistory",
  "AttachFiles",
  // To remove a draft whose webhook was deleted.
  "ManageMessages",
  "ManageChannels",
  "ManageWebhooks",
];

/** Manage Roles is Discord's permission for changing who can see a channel. */
export const NEEDED: PermissionsString[] = [...IN_CHANNEL, "ManageRoles"];

/** Asked for, but the bot works without. */
const WELCOME: PermissionsString[] = ["AddReactions", "ManageThreads"];

export function inviteLink(applicationId: string): string {
  const permissions = PermissionsBitField.resolve([...NEEDED, ...WELCOME]);
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot+applications.commands&permissions=${permissions}`;
}

export const TWO_FACTOR_FIX =
  "The server requires two-factor authentication for moderation, so the application's owner must switch it on for their Discord account.";

/** What to do about a refusal to manage channels. */
export function fixFor(refusal: unknown, applicationId: string): string {
  if (hasCode(refusal, RESTJSONErrorCodes.TwoFactorAuthenticationIsRequired)) return TWO_FACTOR_FIX;
  return `Check its permissions in the channel and its category with \`roundtable doctor\`, or grant them again with ${inviteLink(applicationId)}`;
}

/** As Discord's settings name it. */
export function permissionName(permission: PermissionsString): string {
  return permission.replace(/(?<=[a-z])(?=[A-Z])/g, " ");
}

/** Needs the gateway, which tells of the bot's own roles. */
export function botMay(channel: GuildBasedChannel, permission: PermissionsString): boolean {
  return channel.permissionsFor(channel.client.user)?.has(permission) ?? false;
}
