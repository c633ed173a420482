import {
  type Guild,
  type NonThreadGuildBasedChannel,
  type OverwriteData,
  OverwriteType,
  PermissionFlagsBits,
  PermissionsBitField,
} from "discord.js";
import type { Access } from "../people/access.ts";
import { IN_CHANNEL } from "./permissions.ts";

/** A permission overwrite in a form that can be stored and compared. */
export interface Rule {
  id: string;
  type: OverwriteType;
  allow: string;
  deny: string;
}

const { ViewChannel, SendMessages, SendMessagesInThreads, ReadMessageHistory } = PermissionFlagsBits;
const TAKING_PART = ViewChannel | SendMessages | SendMessagesInThreads | ReadMessageHistory;

/** Rules that let in the bot and those with access, and nobody else. */
export function rulesForAccess(guild: Guild, ownerId: string, { admins, members }: Access): Rule[] {
  const allowing = (type: OverwriteType, ids: string[]): Rule[] =>
    [...new Set(ids)].map((id) => ({ id, type, allow: String(ViewChannel), deny: "0" }));
  const roles = [...admins.roles, ...members.roles].filter((id) => guild.roles.cache.has(id));
  const open = members.everyone || roles.includes(guild.id);
  return withBot(guild, [
    ...(open ? [] : [{ id: guild.id, type: OverwriteType.Role, allow: "0", deny: String(ViewChannel) }]),
    ...allowing(OverwriteType.Role, roles),
    ...allowing(OverwriteType.Member, [ownerId, ...admins.users, ...members.users]),
  ]);
}

/** Who may see and write in a channel. A bot may set only permissions that it has, so the others are left out. */
export function rulesOf(channel: NonThreadGuildBasedChannel): Rule[] {
  const kept = TAKING_PART & heldBy(channel.guild);
  const rules = channel.permissionOverwrites.cache.map(({ id, type, allow, deny }) => ({
    id,
    type,
    allow: String(allow.bitfield & kept),
    deny: String(deny.bitfield & kept),
  }));
  return withBot(
    channel.guild,
    rules.filter(({ allow, deny }) => allow !== "0" || deny !== "0"),
  );
}

export function sameRules(a: Rule[], b: Rule[]): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

export function toOverwrites(rules: Rule[]): OverwriteData[] {
  return rules.map((rule) => ({ ...rule, allow: BigInt(rule.allow), deny: BigInt(rule.deny) }));
}

function withBot(guild: Guild, rules: Rule[]): Rule[] {
  const id = guild.client.user.id;
  const allow = String((PermissionsBitField.resolve(IN_CHANNEL) & heldBy(guild)) | ViewChannel);
  const all = [...rules.filter((rule) => rule.id !== id), { id, type: OverwriteType.Member, allow, deny: "0" }];
  return all.sort((a, b) => a.id.localeCompare(b.id));
}

function heldBy(guild: Guild): bigint {
  const held = guild.members.me?.permissions;
  return ViewChannel | PermissionsBitField.resolve(IN_CHANNEL.filter((permission) => held?.has(permission)));
}
