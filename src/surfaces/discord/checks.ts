import {
  type APIApplication,
  type APIUser,
  ChannelType,
  type Client,
  type Guild,
  type GuildMember,
  GuildMFALevel,
  RESTJSONErrorCodes,
  Routes,
} from "discord.js";
import { COORDINATOR } from "../../config/names.ts";
import type { Config } from "../../config/schema.ts";
import { Conversations } from "../../core/chat/conversations.ts";
import type { Agent } from "../../core/team/member.ts";
import { storedAgents } from "../../core/team/team.ts";
import { type Check, check, checked } from "../../lib/check.ts";
import { explain, Problem } from "../../lib/problem.ts";
import type { Store } from "../../store/store.ts";
import { chooseServer, fetchApplication, ownerOf, readsMessages } from "./application.ts";
import { createClient } from "./client.ts";
import { entryNotFound } from "./entry.ts";
import { absent, hasCode, intentDisabled, PORTAL } from "./errors.ts";
import { IN_CHANNEL, inviteLink, NEEDED, permissionName, TWO_FACTOR_FIX } from "./permissions.ts";
import { lackedToServe, SERVABLE } from "./places.ts";
import { adoptedEntry, serverInfo } from "./server-info.ts";
import { strangers } from "./strangers.ts";

/** Reads over REST only: no login is spent, and a running bot is not disturbed. */
export async function* checkDiscord(config: Config, store: Store | undefined): AsyncGenerator<Check> {
  const signedIn = yield* checked(
    "Discord token",
    () => signIn(config),
    ({ application }) => `signed in as ${application.name}`,
  );
  if (!signedIn) return;
  const { client, application } = signedIn;
  const remembered = store && (await serverInfo(store).get())?.guild;
  const guild = yield* checked(
    "Discord server",
    async () => client.guilds.fetch((await chooseServer(client, application, config.discord, remembered)).id),
    ({ name, id }) => `${name} (${id})`,
  );
  yield await check("Message Content intent", () => {
    if (!readsMessages(application)) throw intentDisabled();
    return "on";
  });
  yield* checkPortal(application);
  if (guild) {
    yield await check("owner", () => checkOwner(guild, ownerOf(application, config.owner).id));
    yield await check("permissions", () => checkPermissions(guild, application, config, store));
    yield* checkServed(guild, application, config, store);
    const { channels } = config.history;
    if (channels.length > 0) yield await check("history.channels", () => checkListed(guild, application, channels));
  }
  const ignored = store && (await strangers(store).get());
  if (ignored) {
    const names = ignored.map(({ name, id, at }) => `${name} (${id}) on ${new Date(at).toISOString().slice(0, 10)}`);
    yield { name: "strangers", ok: true, detail: `direct messages were ignored from ${names.join(", ")}` };
  }
  await client.destroy();
}

/** Settings of the application that leave it deaf to commands, or that keep it from being invited. */
function* checkPortal(application: APIApplication): Generator<Check> {
  if (application.interactions_endpoint_url) {
    const detail = "one is set, so Discord sends commands and button presses there, and not to the bot.";
    const fix = `Clear Interactions Endpoint URL on the General Information page at ${PORTAL}.`;
    yield { name: "interactions endpoint", ok: false, detail, fix };
  }
  if (application.bot_require_code_grant) {
    const detail = "it is required, so the invite link does not work.";
    const fix = `Switch off Requires OAuth2 Code Grant on the Bot page at ${PORTAL}.`;
    yield { name: "code grant", ok: false, detail, fix };
  }
}

async function checkOwner(guild: Guild, id: string): Promise<string> {
  const owner = await guild.members.fetch(id).catch(absent);
  if (owner) return `${owner.user.username} (${id})`;
  throw new Problem(
    `the owner, ${id}, is not in the server, so the bot cannot reach them.`,
    "Join the server with that account, or set owner.id to your own user id.",
  );
}

/** An agent that the config has yet to create counts too. */
async function* checkServed(
  guild: Guild,
  application: APIApplication,
  config: Config,
  store: Store | undefined,
): AsyncGenerator<Check> {
  const stored = store ? await storedAgents(store) : [];
  const agents: Pick<Agent, "name" | "channels" | "access" | "archived">[] = [
    ...stored,
    ...config.agents.filter(({ name }) => !stored.some((each) => each.name === name)),
  ];
  for (const { name, channels = [], access, archived } of agents) {
    if (archived || channels.length === 0) continue;
    yield await check(`${name}'s channels`, async () => {
      const bot = await guild.members.fetch(application.bot?.id ?? application.id);
      const names: string[] = [];
      for (const id of channels) {
        const channel = await guild.channels.fetch(id).catch(absent);
        if (!channel || !SERVABLE.includes(channel.type)) {
          throw new Problem(
            `${id} is no text channel or forum that the bot can see.`,
            "Correct the id, or let the bot view it.",
          );
        }
        const lacked = lackedToServe(channel, bot).map(permissionName).join(", ");
        if (lacked)
          throw new Problem(`in #${channel.name} the bot lacks ${lacked}.`, "Allow that in the channel's settings.");
        names.push(`#${channel.name}`);
      }
      return `${names.join(", ")}, for the ${access ?? "member"} tier and above`;
    });
  }
}

async function checkListed(guild: Guild, application: APIApplication, ids: string[]): Promise<string> {
  const bot = await guild.members.fetch(application.bot?.id ?? application.id);
  await guild.channels.fetch();
  const names: string[] = [];
  for (const id of ids) {
    const channel = await guild.channels.fetch(id).catch(absent);
    if (
      !channel?.permissionsFor(bot)?.has(["ViewChannel", "ReadMessageHistory"]) ||
      channel.type === ChannelType.GuildCategory
    ) {
      const fix =
        "Give the id of a text channel or a forum, and let the bot View Channel and Read Message History there.";
      throw new Problem(`${id} is no channel of this server that the bot can read.`, fix);
    }
    names.push(`#${channel.name}`);
  }
  return names.join(", ");
}

async function signIn(config: Config): Promise<{ client: Client; application: APIApplication }> {
  const client = createClient(config.discord, { retries: 2 });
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
  store: Store | undefined,
): Promise<string> {
  const bot = await guild.members.fetch(application.bot?.id ?? application.id);
  const missing = bot.permissions.missing(NEEDED).map(permissionName);
  if (missing.length > 0) {
    throw new Problem(`the bot lacks ${missing.join(", ")}.`, `Invite it again with ${inviteLink(application.id)}`);
  }
  if (guild.mfaLevel === GuildMFALevel.Elevated) {
    const { mfa_enabled } = (await guild.client.rest.get(Routes.user())) as APIUser;
    if (!mfa_enabled) throw new Problem("Discord will not let the bot manage channels or webhooks.", TWO_FACTOR_FIX);
  }
  const notes = await checkChannels(bot, config, store);
  return notes.length > 0 ? `the bot has all that it needs, but ${notes.join("; ")}` : "the bot has all that it needs";
}

/** Fails for the entry channel. Of the others it gives notes, since one may have been closed on purpose. */
async function checkChannels(bot: GuildMember, config: Config, store: Store | undefined): Promise<string[]> {
  const listed = await bot.guild.channels.fetch();
  const conversations = store ? await new Conversations(store, "discord").allButThreads() : [];
  const own = conversations.filter(({ kind }) => kind === "home" || kind === "board");
  const { entryChannel: configured } = config.discord;
  const adopted = store && (await adoptedEntry(store).get());
  // A configured channel that was used before and then deleted has a successor.
  const isNew = configured !== undefined && configured !== adopted;
  const entry = isNew ? configured : own.find(({ host }) => host === COORDINATOR)?.channel;

  const faultIn = async (id: string, name: string): Promise<string | undefined> => {
    const channel = listed.get(id);
    if (channel?.type !== ChannelType.GuildText && (id === entry || channel?.type !== ChannelType.GuildForum)) {
      if (await isHiddenFrom(bot, id)) return `${name} (${id}) is hidden from the bot, which lacks View Channel`;
      if (isNew && id === entry) throw entryNotFound(id);
      return undefined;
    }
    const needed = id === entry && id !== configured ? NEEDED : IN_CHANNEL;
    const denied = channel.permissionsFor(bot).missing(needed).map(permissionName);
    return denied.length > 0 ? `in #${channel.name} the bot lacks ${denied.join(", ")}` : undefined;
  };
  const atEntry = entry && (await faultIn(entry, "the entry channel"));
  if (atEntry) throw new Problem(`${atEntry}.`, "Allow that in the settings of the channel, and of its category.");

  const notes: string[] = [];
  for (const { channel, host, title } of own) {
    const fault = channel && host !== COORDINATOR && (await faultIn(channel, `the channel of ${host ?? title}`));
    if (fault) notes.push(fault);
  }
  return notes;
}

/** The server's list leaves out a hidden channel as it does a deleted one. Asked for by id, the two differ. */
function isHiddenFrom({ client }: GuildMember, channel: string): Promise<boolean> {
  return client.rest.get(Routes.channel(channel)).then(
    () => false,
    (error: unknown) => hasCode(error, RESTJSONErrorCodes.MissingAccess) || (absent(error) ?? false),
  );
}
