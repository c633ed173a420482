import type { Guild, TextChannel } from "discord.js";
import { COORDINATOR } from "../../config/names.ts";
import type { Core } from "../../core/core.ts";
import { Problem } from "../../lib/problem.ts";
import { Setting } from "../../store/settings.ts";
import { findOrMakeChannel, textChannel } from "./channels.ts";
import { Cursors } from "./cursors.ts";
import { isRefusal } from "./errors.ts";
import { fixFor } from "./permissions.ts";
import { adoptedEntry } from "./server-info.ts";
import { applyRules, isHidden, type Rule, rulesForAccess, rulesOf, sameRules, withChanges } from "./visibility.ts";

const TOPIC = "Talk to the coordinator of your Roundtable here.";

export function entryNotFound(id: string): Problem {
  return new Problem(
    `config discord.entryChannel: the server has no text channel ${id} that the bot can see.`,
    "Correct the id or let the bot view the channel. Or leave the key out, and the bot makes #roundtable.",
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
  // A configured channel that was there once has been deleted, and gets a successor.
  const adopted = await adoptedEntry(store).get();
  if (configured && adopted !== configured) throw entryNotFound(configured);

  const rules = rulesForAccess(guild, ownerId, config.access);
  const refused = (cause: unknown): never => {
    if (!isRefusal(cause)) throw cause;
    const fix = fixFor(cause, guild.client.application.id);
    throw new Problem(`the bot could not make #roundtable: ${cause.message}.`, fix, { cause });
  };
  const entry =
    textChannel(guild, home.channel) ??
    (await findOrMakeChannel(guild, { name: "roundtable", topic: TOPIC, rules }).catch(refused));
  if (home.channel !== entry.id) await conversations.attach(home.id, entry.id);
  return entry;
}

/** What was said in a channel before it became the entry channel was not said to the bot. */
function adopt({ store, conversations }: Core, home: string, channel: TextChannel): Promise<void> {
  const { id, lastMessageId } = channel;
  // The gateway also lists the channels that the bot cannot see.
  if (isHidden(channel)) throw entryNotFound(id);
  return store.transaction(async () => {
    const other = await conversations.inChannel(id);
    // Mentions may have been answered in place there.
    if (other?.kind === "thread") await conversations.attach(other.id, null);
    else if (other) {
      const cause = `config discord.entryChannel: #${channel.name} is already the channel of ${other.host ?? other.title}.`;
      throw new Problem(cause, "Choose another channel.");
    }
    await conversations.attach(home, id);
    await adoptedEntry(store).set(id);
    await new Cursors(store).advance(id, lastMessageId ?? id);
  });
}

/** Applies only what `access` has changed, so that rules which were set by hand stay. A configured channel is left alone. */
export async function followAccess({ store, config }: Core, entry: TextChannel, ownerId: string): Promise<void> {
  if (entry.id === (await adoptedEntry(store).get())) return;
  const wanted = rulesForAccess(entry.guild, ownerId, config.access);
  const applied = new Setting<Rule[]>(store, "discord.access");
  const before = await applied.get();
  if (before && sameRules(before, wanted)) return;
  if (before) await applyRules(entry, withChanges(rulesOf(entry), before, wanted));
  await applied.set(wanted);
}
