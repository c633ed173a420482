import { type APIApplication, ChannelType, type Client, type Guild, type GuildMember } from "discord.js";
import type { Config } from "../../config/schema.ts";
import { type Check, check, checked } from "../../lib/check.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { chooseServer, fetchApplication, readsMessages } from "./application.ts";
import { createClient, intentDisabled } from "./client.ts";
import { entryNotFound } from "./entry.ts";
import { IN_CHANNEL, inviteLink, NEEDED, permissionName } from "./permissions.ts";

export interface Known {
  guild?: string;
  adoptedEntry?: string;
}

/** Reads over REST only: no login is spent, and a running bot is not disturbed. */
export async function* checkDiscord(config: Config, known: Known): AsyncGenerator<Check> {
  const signedIn = yield* checked(
    "Discord token",
    () => signIn(config),
    ({ application }) => `signed in as ${application.name}`,
  );
  if (!signedIn) return;
  const { client, application } = signedIn;
  const guild = yield* checked(
    "Discord server",
    async () => client.guilds.fetch((await chooseServer(client, application, config.discord, known.guild)).id),
    ({ name, id }) => `${name} (${id})`,
  );
  yield await check("Message Content intent", () => {
    if (!readsMessages(application)) throw intentDisabled();
    return "on";
  });
  if (guild) yield await check("permissions", () => checkPermissions(guild, application, config, known));
  await client.destroy();
}

async function signIn(config: Config): Promise<{ client: Client; application: APIApplication }> {
  const client = createClient(config.discord);
  const application = await fetchApplication(client).catch((cause: unknown) => {
    if (cause instanceof Problem) throw cause;
    throw new Problem(`Discord cannot be reached: ${explain(cause)}.`, "Check the network and discord.apiUrl.");
  });
  return { client, application };
}

async function checkPermissions(
  guild: Guild,
  application: APIApplication,
  config: Config,
  known: Known,
): Promise<string> {
  const bot = await guild.members.fetch(application.bot?.id ?? application.id);
  const missing = bot.permissions.missing(NEEDED).map(permissionName);
  if (missing.length > 0) {
    throw new Problem(`the bot lacks ${missing.join(", ")}.`, `Invite it again with ${inviteLink(application.id)}`);
  }
  if (config.discord.entryChannel) await checkEntry(bot, config.discord.entryChannel, known);
  return "the bot has all that it needs";
}

async function checkEntry(bot: GuildMember, id: string, known: Known): Promise<void> {
  const entry = (await bot.guild.channels.fetch()).get(id);
  if (entry?.type !== ChannelType.GuildText) {
    // One that was used before has been deleted, and the bot makes a successor.
    if (id !== known.adoptedEntry) throw entryNotFound(id);
    return;
  }
  const denied = entry.permissionsFor(bot).missing(IN_CHANNEL).map(permissionName);
  if (denied.length > 0) {
    throw new Problem(`in #${entry.name} the bot lacks ${denied.join(", ")}.`, "Allow them in the channel's settings.");
  }
}
