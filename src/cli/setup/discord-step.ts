import { setTimeout as sleep } from "node:timers/promises";
import { env } from "../../config/env.ts";
import { botToken, idOrLink } from "../../config/fields.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import {
  fetchApplication,
  fetchServers,
  listServers,
  readsMessages,
  type ServerSummary,
  switchMessageContentOn,
} from "../../surfaces/discord/application.ts";
import { createClient } from "../../surfaces/discord/client.ts";
import { PORTAL } from "../../surfaces/discord/errors.ts";
import { inviteLink } from "../../surfaces/discord/permissions.ts";
import { askSecret, choose, confirm, log, showLink } from "./prompts.ts";
import type { Setup } from "./setup.ts";

const TOKEN_VARIABLE = "DISCORD_TOKEN";
const LOOK_EVERY = 2 * SECOND;

interface Bot {
  client: ReturnType<typeof createClient>;
  application: Awaited<ReturnType<typeof fetchApplication>>;
}

/** Settles the token, the server and the Message Content intent, over REST alone. */
export async function discordStep(setup: Setup): Promise<void> {
  const bot = await settleToken(setup);
  if (!bot) return;
  log.success(`The token is ${bot.application.name}'s.`);
  await settleServer(setup, bot);
  await settleIntent(setup, bot);
}

/** A token is tried before it is saved, since init never replaces one. */
async function settleToken(setup: Setup): Promise<Bot | undefined> {
  const { project, flags, attended } = setup;
  const fromEnvironment = botToken.safeParse(env(TOKEN_VARIABLE)).data;
  const found = flags.token ?? project.config?.discord.token ?? fromEnvironment;
  // It is in .env already, or the config gets it from somewhere else.
  const isKept = !flags.token && found && (found !== fromEnvironment || project.saved(TOKEN_VARIABLE));
  if (!found && !attended) {
    project.saveVariable(TOKEN_VARIABLE, "");
    return undefined;
  }
  if (!found) {
    log.info("Now the bot. Open this page, choose New Application, then Bot, then Reset Token.");
    showLink(PORTAL);
  }
  for (let token = found ?? (await askToken()); ; token = await askToken()) {
    try {
      const bot = flags.check ? await identify(token, project.get("apiUrl")) : undefined;
      if (!isKept) project.saveVariable(TOKEN_VARIABLE, token);
      return bot;
    } catch (error) {
      if (!(error instanceof Problem) || isKept || !attended) throw error;
      log.error(`${error.message} It comes from the Bot page, and is not the client secret.`);
    }
  }
}

function askToken(): Promise<string> {
  return askSecret("Paste the bot token", botToken);
}

/** Throws a Problem when Discord refuses the token. Undefined means that Discord did not say. */
async function identify(token: string, apiUrl: string | undefined): Promise<Bot | undefined> {
  const client = createClient({ token, apiUrl });
  try {
    return { client, application: await fetchApplication(client) };
  } catch (error) {
    if (error instanceof Problem) throw error;
    log.warn(`The token could not be tried, because Discord cannot be reached: ${explain(error)}`);
    return undefined;
  }
}

async function settleServer({ project, flags, attended }: Setup, { client, application }: Bot): Promise<void> {
  const written = project.get("guild");
  const wanted = idOrLink("guild").safeParse(written).data ?? written;
  const isWanted = ({ id }: ServerSummary): boolean => !wanted || id === wanted;
  const present = await fetchServers(client);
  let servers = present.filter(isWanted);
  if (servers.length === 0) {
    if (present.length > 0) {
      log.warn(
        `The bot is in ${listServers(present)}, but discord.guild is ${wanted}. If that id is wrong, correct it.`,
      );
    }
    log.info("Invite the bot to your server with this link.");
    showLink(inviteLink(application.id));
    if (!attended && !flags.wait) return;
    log.step("Waiting for the bot to join…");
  }
  while (servers.length === 0) {
    await sleep(LOOK_EVERY);
    // The wait may be long, and one failed request should not end it.
    servers = (await fetchServers(client).catch(() => [])).filter(isWanted);
  }
  log.success(`The bot is in ${servers.map(({ name }) => name).join(", ")}.`);
  if (servers.length > 1 && attended) {
    const options = servers.map(({ id, name }) => ({ value: id, label: name }));
    project.choose("guild", await choose("Which server should it work in?", options));
  }
}

async function settleIntent({ flags, attended }: Setup, { client, application }: Bot): Promise<void> {
  if (readsMessages(application)) return;
  const question = "The bot cannot read messages until its Message Content intent is on. Switch it on?";
  if (!(attended ? await confirm(question) : flags.yes)) return;
  await switchMessageContentOn(client, application).then(
    () => log.success("The Message Content intent is on."),
    (error: unknown) => log.warn(`Discord did not switch the intent on: ${explain(error)}`),
  );
}
