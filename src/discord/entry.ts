import type { Guild, TextChannel } from "discord.js";
import { Problem } from "../runtime/problem.ts";
import { Setting } from "../store/settings.ts";
import { COORDINATOR } from "../team/names.ts";
import type { Core } from "../turns/core.ts";
import { findOrMakeChannel, textChannel } from "./channels.ts";
import { isRefusal } from "./client.ts";
import { Cursors } from "./cursors.ts";
import { inviteLink } from "./permissions.ts";
import { adoptedEntry } from "./remembered.ts";
import { type Rule, rulesForAccess, rulesOf, sameRules, toOverwrites } from "./visibility.ts";

const TOPIC = "Talk to the coordinator of your Roundtable here.";

export function entryNotFound(id: string): Problem {
  return new Problem(
    `config discord.entryChannel: the server has no text channel ${id} that the bot can see.`,
    "Correct the id, or leave the key out and the bot makes #roundtable.",
  );
}

/** The coordinator's channel: the configured one, or one that only those with access can see. */
export async function ensureEntry(core: Core, guild: Guild, ownerId: string): Promise<TextChannel> {
  const { config, conversations, store } = core;
  const home = await conversations.home(COORDINATOR);
  const configured = config.discord.entryChannel;
  const chosen = textChannel(guild, configured);
  if (chosen) {
    if (home.channel !== chosen.id) await adopt(core, home.id, chosen);
    return chosen;
  }
  if (configured && (await adoptedEntry(store).get()) !== configured) throw entryNotFound(configured);

  const rules = rulesForAccess(guild, ownerId, config.access);
  const entry = textChannel(guild, home.channel) ?? (await make(guild, rules));
  if (home.channel !== entry.id) await conversations.attach(home.id, entry.id);
  if (entry.topic === TOPIC) await followAccess(core, entry, rules);
  return entry;
}

/** What was said in a channel before it became the entry channel was not said to the bot. */
function adopt({ store, conversations }: Core, home: string, channel: TextChannel): Promise<void> {
  const { id, lastMessageId } = channel;
  return store.transaction(async () => {
    const other = await conversations.inChannel(id);
    if (other) {
      const cause = `config discord.entryChannel: #${channel.name} is already the channel of ${other.host ?? other.title}.`;
      throw new Problem(cause, "Choose another channel.");
    }
    await conversations.attach(home, id);
    await adoptedEntry(store).set(id);
    await new Cursors(store).advance(id, lastMessageId ?? id);
  });
}

async function make(guild: Guild, rules: Rule[]): Promise<TextChannel> {
  try {
    return await findOrMakeChannel(guild, { name: "roundtable", topic: TOPIC, rules });
  } catch (cause) {
    if (!isRefusal(cause)) throw cause;
    const fix = `Give the bot its permissions with ${inviteLink(guild.client.application.id)}`;
    throw new Problem(`the bot could not make #roundtable: ${cause.message}.`, fix, { cause });
  }
}

/** Applies only what `access` has changed, so that rules which were set by hand stay. */
async function followAccess({ store }: Core, entry: TextChannel, wanted: Rule[]): Promise<void> {
  const applied = new Setting<Rule[]>(store, "discord.access");
  const before = await applied.get();
  if (before && sameRules(before, wanted)) return;
  if (before) {
    const names = (rules: Rule[], id: string): boolean => rules.some((rule) => rule.id === id);
    const added = wanted.filter(({ id }) => !names(before, id));
    const kept = rulesOf(entry).filter(({ id }) => !names(added, id) && (names(wanted, id) || !names(before, id)));
    await entry.permissionOverwrites.set(toOverwrites([...kept, ...added]));
  }
  await applied.set(wanted);
}
