import { type APIApplication, ChannelType, type Client, type Guild } from "discord.js";
import type { Config } from "../config/schema.ts";
import { type Check, check } from "../doctor/check.ts";
import { explain, Problem } from "../runtime/problem.ts";
import { chooseServer, fetchApplication, readsMessages } from "./application.ts";
import { absent, createClient, intentDisabled } from "./client.ts";
import { entryNotFound } from "./entry.ts";
import { IN_CHANNEL, inviteLink, NEEDED, permissionName } from "./permissions.ts";

export interface Known {
  guild?: string;
  adoptedEntry?: string;
}

/** Reads over REST only: no login is spent, and a running bot is not disturbed. */
export async function checkDiscord(config: Config, known: Known): Promise<Check[]> {
  let reached: { client: Client; application: APIApplication } | undefined;
  const token = await check("Discord token", async () => {
    const client = createClient(config.discord);
    const application = await fetchApplication(client).catch((cause: unknown) => {
      if (cause instanceof Problem) throw cause;
      throw new Problem(`Discord cannot be reached: ${explain(cause)}.`, "Check the network and discord.apiUrl.");
    });
    reached = { client, application };
    return `signed in as ${application.name}`;
  });
  if (!reached) return [token];
  const { client, application } = reached;

  let found: Guild | undefined;
  const server = await check("Discord server", async () => {
    const { id, name } = await chooseServer(client, application, config.discord, known.guild);
    found = await client.guilds.fetch(id);
    return `${name} (${id})`;
  });
  const intent = await check("Message Content intent", () => {
    if (!readsMessages(application)) throw intentDisabled();
    return "on";
  });
  const guild = found;
  const permissions = guild && (await check("permissions", () => checkPermissions(guild, application, config, known)));
  await client.destroy();
  return [token, server, intent, ...(permissions ? [permissions] : [])];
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
  const { entryChannel } = config.discord;
  const entry = entryChannel ? await guild.channels.fetch(entryChannel).catch(absent) : undefined;
  if (entry?.type === ChannelType.GuildText) {
    const denied = entry.permissionsFor(bot).missing(IN_CHANNEL).map(permissionName);
    if (denied.length > 0) {
      throw new Problem(
        `in #${entry.name} the bot lacks ${denied.join(", ")}.`,
        "Allow them in the channel's settings.",
      );
    }
  } else if (entryChannel && entryChannel !== known.adoptedEntry) {
    throw entryNotFound(entryChannel);
  }
  return "the bot has all that it needs";
}
