// The channels that members may not see: the dashboard, and those of agents and groups with a higher `access`. They follow
// `access` in the config, and not the entry channel.
import type { Guild, NonThreadGuildBasedChannel } from "discord.js";
import type { Core } from "../../core/core.ts";
import { reaches, type Tier } from "../../lib/access.ts";
import { Setting } from "../../store/settings.ts";
import { isHidden, type Rule, rulesForAccess, rulesOf, sameRules, withChanges } from "./visibility.ts";

interface Kept {
  channel: NonThreadGuildBasedChannel;
  tier: Tier;
}

const NOBODY = { users: [], roles: [] };

/** Undefined for a tier that is as open as the entry channel. */
export function rulesForTier({ config }: Core, guild: Guild, ownerId: string, tier: Tier): Rule[] | undefined {
  if (reaches("member", tier)) return undefined;
  return rulesForAccess(guild, ownerId, { admins: tier === "admin" ? config.access.admins : NOBODY, members: NOBODY });
}

/**
 * Closes the channels that need it, and opens those that no longer do. While a channel's tier stays the same, rules that
 * were set by hand stay too. `apply` resolves to false if Discord refuses.
 */
export async function restrict(
  core: Core,
  { ownerId, channels, entryRules }: { ownerId: string; channels: Kept[]; entryRules: Rule[] },
  apply: (channel: NonThreadGuildBasedChannel, rules: Rule[]) => Promise<boolean>,
): Promise<void> {
  const stored = new Setting<Record<string, { tier: Tier; rules: Rule[] }>>(core.store, "discord.restricted");
  const applied = (await stored.get()) ?? {};
  for (const { channel, tier } of channels) {
    const [last, rules] = [applied[channel.id], rulesForTier(core, channel.guild, ownerId, tier)];
    const isSameTier = rules && last?.tier === tier;
    if (isHidden(channel) || (!last && !rules) || (isSameTier && sameRules(last.rules, rules))) continue;
    const current = rulesOf(channel);
    // Whoever was shut out by name stays out.
    const barred = current.filter(({ id, allow }) => allow === "0" && id !== channel.guildId);
    const wanted = isSameTier ? withChanges(current, last.rules, rules) : withChanges(rules ?? entryRules, [], barred);
    if (!sameRules(current, wanted) && !(await apply(channel, wanted))) continue;
    if (rules) applied[channel.id] = { tier, rules };
    else delete applied[channel.id];
    await stored.set(applied);
  }
}
