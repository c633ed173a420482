import {
  type CategoryChannel,
  type Guild,
  type GuildBasedChannel,
  type NonThreadGuildBasedChannel,
  OverwriteType,
  PermissionFlagsBits,
  PermissionsBitField,
  type PermissionsString,
  RESTJSONErrorCodes,
  Routes,
} from "discord.js";
import type { Access } from "../../lib/access.ts";
import { hasCode } from "./errors.ts";
import { IN_CHANNEL } from "./permissions.ts";

/**
 * A permission overwrite in a form that can be stored and compared. Lists of rules are sorted by id, and leave out
 * the bot's own, which is added when they are written.
 */
export interface Rule {
  id: string;
  type: OverwriteType;
  allow: string;
  deny: string;
}

interface Overwrite {
  id: string;
  type: OverwriteType;
  allow: bigint;
  deny: bigint;
}

const OBFUSCATED = 1 << 17;
const { ViewChannel, SendMessages, SendMessagesInThreads, ReadMessageHistory } = PermissionFlagsBits;
const SEEING = ViewChannel | ReadMessageHistory;
const TAKING_PART = SEEING | SendMessages | SendMessagesInThreads;

/** Rules that let in those with access, and nobody else. */
export function rulesForAccess(guild: Guild, ownerId: string, { admins, members }: Access): Rule[] {
  const allowing = (type: OverwriteType, ids: string[]): Rule[] =>
    [...new Set(ids)].map((id) => ({ id, type, allow: String(ViewChannel), deny: "0" }));
  const roles = [...admins.roles, ...members.roles].filter((id) => guild.roles.cache.has(id));
  // The role @everyone has the server's id.
  const open = members.everyone || roles.includes(guild.id);
  return tidy([
    ...(open ? [] : [{ id: guild.id, type: OverwriteType.Role, allow: "0", deny: String(ViewChannel) }]),
    ...allowing(OverwriteType.Role, roles),
    ...allowing(OverwriteType.Member, [ownerId, ...admins.users, ...members.users]),
  ]);
}

/** Who may see and write in a channel. A bot may set only permissions that it has, so the others are left out. */
export function rulesOf(channel: NonThreadGuildBasedChannel, kept = TAKING_PART & heldBy(channel.guild)): Rule[] {
  const ofOthers = channel.permissionOverwrites.cache.filter(({ id }) => id !== channel.client.user.id);
  return tidy(
    ofOthers.map(({ id, type, allow, deny }) => ({
      id,
      type,
      allow: String(allow.bitfield & kept),
      deny: String(deny.bitfield & kept),
    })),
  );
}

/** Whether everyone on the server has these permissions in a channel, with no role or person left out. */
export function isOpenToAll(channel: NonThreadGuildBasedChannel, needed: PermissionsString[]): boolean {
  const isDenied = channel.permissionOverwrites.cache.some(({ deny }) => deny.any(needed));
  return !isDenied && channel.permissionsFor(channel.guild.roles.everyone).has(needed);
}

export function sameRules(a: Rule[], b: Rule[]): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Whether exactly the same people can see two channels and read their past. */
export function sameViewers(a: NonThreadGuildBasedChannel, b: NonThreadGuildBasedChannel): boolean {
  return sameRules(rulesOf(a, SEEING), rulesOf(b, SEEING));
}

/** Replaces the rules that differ between `before` and `after`. The others may have been set by hand, and stay. */
export function withChanges(current: Rule[], before: Rule[], after: Rule[]): Rule[] {
  const changed = ({ id }: Rule): boolean => !sameRules(about(id, before), about(id, after));
  return tidy([...current.filter((rule) => !changed(rule)), ...after.filter(changed)]);
}

/** Takes from `current` what the change from `before` to `after` took away, and gives nothing that it gave. */
export function withRestrictions(current: Rule[], before: Rule[], after: Rule[]): Rule[] {
  const targets = new Map([...current, ...after].map(({ id, type }) => [id, type]));
  const rules = [...targets].map(([id, type]) => {
    const [own, was, now] = [bitsOf(id, current), bitsOf(id, before), bitsOf(id, after)];
    const withdrawn = was.allow & ~now.allow;
    const denied = now.deny & ~was.deny;
    return { id, type, allow: String(own.allow & ~withdrawn & ~denied), deny: String(own.deny | denied) };
  });
  return tidy(rules);
}

/** The rules as Discord takes them, with one that lets the bot in. */
export function toOverwrites(guild: Guild, rules: Rule[]): Overwrite[] {
  const bot = { id: guild.client.user.id, type: OverwriteType.Member, allow: heldBy(guild), deny: 0n };
  const others = rules.filter(({ id }) => id !== bot.id);
  return [...others.map((rule) => ({ ...rule, allow: BigInt(rule.allow), deny: BigInt(rule.deny) })), bot];
}

/**
 * Makes a channel's rules the wanted ones, and leaves every other permission that was set there. Discord may refuse
 * a whole list for one permission that the bot lacks itself, and then only the overwrites that change are written.
 */
export async function applyRules(channel: NonThreadGuildBasedChannel, rules: Rule[]): Promise<void> {
  const { guild, client, permissionOverwrites: existing } = channel;
  const mask = TAKING_PART & heldBy(guild);
  const wanted = new Map(toOverwrites(guild, rules).map((overwrite) => [overwrite.id, overwrite]));
  const changes = new Map(wanted);
  for (const { id, type, allow, deny } of existing.cache.values()) {
    const rule = wanted.get(id);
    const kept = { id, type, allow: allow.bitfield, deny: deny.bitfield };
    const [allowed, denied] = [rule?.allow ?? 0n, rule?.deny ?? 0n];
    const merged = { id, type, allow: (kept.allow & ~mask) | allowed, deny: (kept.deny & ~mask) | denied };
    const stays = id === client.user.id || (merged.allow === kept.allow && merged.deny === kept.deny);
    wanted.set(id, stays ? kept : merged);
    if (stays) changes.delete(id);
    else changes.set(id, merged);
  }
  const isSet = ({ allow, deny }: Overwrite): boolean => (allow | deny) !== 0n;
  await existing.set([...wanted.values()].filter(isSet)).catch(async (error: unknown) => {
    if (!hasCode(error, RESTJSONErrorCodes.MissingPermissions)) throw error;
    // The bot's own comes first, so that it never locks itself out.
    for (const { id, type, allow, deny } of [...changes.values()].reverse()) {
      const body = { type, allow: String(allow), deny: String(deny) };
      await client.rest.put(Routes.channelPermission(channel.id, id), { body });
    }
  });
}

/** Of a channel that the bot cannot view Discord sends a placeholder, whose name and permissions mean nothing. */
export function isHidden(channel: GuildBasedChannel): boolean {
  return !channel.viewable || ((channel.flags?.bitfield ?? 0) & OBFUSCATED) !== 0;
}

/** A person may let the bot into a category of theirs, but hardly with just the rule that the bot gives itself. */
export function isBotsCategory(category: CategoryChannel): boolean {
  const allowed = category.permissionOverwrites.cache.get(category.client.user.id)?.allow;
  if (isHidden(category) || !allowed?.has(["ViewChannel", "ManageChannels"], false)) return false;
  return (allowed.bitfield & ~PermissionsBitField.resolve(IN_CHANNEL)) === 0n;
}

/** Every channel and category that the bot makes has a rule for the bot itself. */
export function namesBot(channel: GuildBasedChannel): boolean {
  return !channel.isThread() && channel.permissionOverwrites.cache.has(channel.client.user.id);
}

function about(id: string, rules: Rule[]): Rule[] {
  return rules.filter((rule) => rule.id === id);
}

function bitsOf(id: string, rules: Rule[]): { allow: bigint; deny: bigint } {
  const [rule] = about(id, rules);
  return { allow: BigInt(rule?.allow ?? 0), deny: BigInt(rule?.deny ?? 0) };
}

function tidy(rules: Rule[]): Rule[] {
  return rules.filter(({ allow, deny }) => allow !== "0" || deny !== "0").sort((a, b) => a.id.localeCompare(b.id));
}

function heldBy(guild: Guild): bigint {
  const held = guild.members.me?.permissions;
  return ViewChannel | PermissionsBitField.resolve(IN_CHANNEL.filter((permission) => held?.has(permission)));
}
