import { BITS, type PermissionName } from "./permission-bits.ts";
import { type Channel, type Guild, isThread, type User } from "./records.ts";

export const ALL_PERMISSIONS = (1n << 53n) - 1n;

export function bitsOf(names: PermissionName[]): bigint {
  return union(names.map((name) => 1n << BITS[name]));
}

/** Discord's order: the member's roles, then the channel's overwrites for @everyone, for those roles, for the member. */
export function permissionsOf(user: User, guild: Guild, channel?: Channel): bigint {
  const roleIds = guild.members.get(user.id) ?? [];
  const roles = guild.roles.filter(({ id }) => id === guild.id || roleIds.includes(id));
  let granted = union(roles.map((role) => role.permissions));
  if (granted & bitsOf(["Administrator"])) return ALL_PERMISSIONS;
  const overwrites = (channel && isThread(channel) ? channel.parent : channel)?.overwrites ?? [];
  for (const ids of [[guild.id], roleIds, [user.id]]) {
    const layer = overwrites.filter(({ id }) => ids.includes(id));
    granted &= ~union(layer.map(({ deny }) => BigInt(deny)));
    granted |= union(layer.map(({ allow }) => BigInt(allow)));
  }
  return granted;
}

export function can(user: User, permission: PermissionName, channel: Channel): boolean {
  if (channel.guild && !channel.guild.members.has(user.id)) return false;
  return !channel.guild || (permissionsOf(user, channel.guild, channel) & bitsOf([permission])) !== 0n;
}

function union(sets: bigint[]): bigint {
  return sets.reduce((all, set) => all | set, 0n);
}
