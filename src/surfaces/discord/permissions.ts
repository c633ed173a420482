import { type GuildBasedChannel, PermissionsBitField, type PermissionsString } from "discord.js";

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
const WELCOME: PermissionsString[] = ["AddReactions"];

export function inviteLink(applicationId: string): string {
  const permissions = PermissionsBitField.resolve([...NEEDED, ...WELCOME]);
  return `https://discord.com/oauth2/authorize?client_id=${applicationId}&scope=bot+applications.commands&permissions=${permissions}`;
}

/** As Discord's settings name it. */
export function permissionName(permission: PermissionsString): string {
  return permission.replace(/(?<=[a-z])(?=[A-Z])/g, " ");
}

/** Needs the gateway, which tells of the bot's own roles. */
export function botMay(channel: GuildBasedChannel, permission: PermissionsString): boolean {
  return channel.permissionsFor(channel.client.user)?.has(permission) ?? false;
}
