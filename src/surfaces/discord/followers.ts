// When the entry channel's visibility changes, so does that of each of the bot's channels that had the same. One that a
// person has changed follows only the restrictions, so that it neither stays open nor opens against their wish.
import type { CategoryChannel, ForumChannel, TextChannel } from "discord.js";
import type { Core } from "../../core/core.ts";
import { Setting } from "../../store/settings.ts";
import {
  isBotsCategory,
  isHidden,
  type Rule,
  rulesForAccess,
  rulesOf,
  sameRules,
  withRestrictions,
} from "./visibility.ts";

type Follower = TextChannel | ForumChannel | CategoryChannel;

interface Followers {
  /** The bot's own channels that are open to members. */
  channels: (TextChannel | ForumChannel)[];
  /** Resolves to false if Discord refuses. */
  apply(channel: Follower, rules: Rule[]): Promise<boolean>;
}

/** Returns the rules for new channels, which are the last known ones while the entry channel is hidden from the bot. */
export async function followEntry(
  { store, config }: Core,
  entry: TextChannel,
  ownerId: string,
  { channels, apply }: Followers,
): Promise<Rule[]> {
  const copied = new Setting<Rule[]>(store, "discord.visibility");
  const last = await copied.get();
  if (isHidden(entry)) return last ?? rulesForAccess(entry.guild, ownerId, config.access);
  const rules = rulesOf(entry);
  // The channels that could not follow, each with the entry channel's rules when it last did.
  const behind = new Setting<Record<string, Rule[]>>(store, "discord.behind");
  const wereBehind = (await behind.get()) ?? {};
  if (last && sameRules(last, rules) && Object.keys(wereBehind).length === 0) return rules;

  async function follow(channel: Follower, before: Rule[]): Promise<boolean> {
    if (isHidden(channel)) return false;
    const current = rulesOf(channel);
    const wanted = sameRules(current, before) ? rules : withRestrictions(current, before, rules);
    return sameRules(current, wanted) || apply(channel, wanted);
  }

  const others = channels.filter(({ id }) => id !== entry.id);
  const categories = others.flatMap(({ parent }) => (parent && isBotsCategory(parent) ? [parent] : []));
  const stillBehind: Record<string, Rule[]> = {};
  for (const channel of new Set([...others, ...categories])) {
    const before = wereBehind[channel.id] ?? last ?? rules;
    if (!sameRules(before, rules) && !(await follow(channel, before))) stillBehind[channel.id] = before;
  }
  await store.transaction(() => behind.set(stillBehind).then(() => copied.set(rules)));
  return rules;
}
