import {
  type APIApplication,
  type APIChannel,
  ApplicationFlags,
  type Client,
  DiscordAPIError,
  type RESTAPIPartialCurrentUserGuild,
  Routes,
} from "discord.js";
import type { Config } from "../../config/schema.ts";
import type { Person } from "../../lib/access.ts";
import { Problem } from "../../lib/problem.ts";
import { absent, tokenRefused } from "./errors.ts";
import { inviteLink } from "./permissions.ts";

export type ServerSummary = RESTAPIPartialCurrentUserGuild;

export async function fetchApplication(client: Client): Promise<APIApplication> {
  try {
    return (await client.rest.get(Routes.currentApplication())) as APIApplication;
  } catch (error) {
    throw error instanceof DiscordAPIError && error.status === 401 ? tokenRefused() : error;
  }
}

export function readsMessages({ flags }: APIApplication): boolean {
  return (flags & (ApplicationFlags.GatewayMessageContent | ApplicationFlags.GatewayMessageContentLimited)) !== 0;
}

export async function switchMessageContentOn(client: Client, { flags }: APIApplication): Promise<void> {
  const body = { flags: flags | ApplicationFlags.GatewayMessageContentLimited };
  await client.rest.patch(Routes.currentApplication(), { body });
}

/** An application that belongs to a team lists a stand-in as its owner; the person is the team's owner. */
export function ownerOf(application: APIApplication, configured: Config["owner"]): Person {
  const id = configured.id ?? application.team?.owner_user_id ?? application.owner?.id;
  if (!id) throw new Problem("config owner.id: Discord does not say who owns the bot.", "Set it to your user id.");
  return { id, name: configured.name ?? "Owner" };
}

export async function fetchServers(client: Client): Promise<ServerSummary[]> {
  return (await client.rest.get(Routes.userGuilds())) as ServerSummary[];
}

export function listServers(servers: ServerSummary[]): string {
  return servers.map(({ name, id }) => `${name} (${id})`).join(", ");
}

/** The configured server, else the entry channel's, else the one used before, else the only one. */
export async function chooseServer(
  client: Client,
  application: APIApplication,
  { guild, entryChannel }: Config["discord"],
  remembered: string | undefined,
): Promise<ServerSummary> {
  const servers = await fetchServers(client);
  const named = (id: string | undefined): ServerSummary | undefined => servers.find((server) => server.id === id);
  const listed = listServers(servers);
  const invite = inviteLink(application.id);
  if (servers.length === 0) throw new Problem("the bot is in no server.", `Invite it with ${invite}`);
  if (guild && !named(guild)) {
    const cause = `config discord.guild: the bot is not in the server ${guild}. It is in ${listed}.`;
    throw new Problem(cause, `Correct the id, or invite the bot with ${invite}`);
  }
  const ofEntry =
    !guild && entryChannel && servers.length > 1 ? await serverOfChannel(client, entryChannel) : undefined;
  const chosen = named(guild) ?? named(ofEntry) ?? named(remembered) ?? (servers.length === 1 ? servers[0] : undefined);
  if (chosen) return chosen;
  throw new Problem(`the bot is in several servers: ${listed}.`, "Set discord.guild to the id of the one to use.");
}

async function serverOfChannel(client: Client, id: string): Promise<string | undefined> {
  const channel = (await client.rest.get(Routes.channel(id)).catch(absent)) as APIChannel | undefined;
  return channel && "guild_id" in channel ? channel.guild_id : undefined;
}
