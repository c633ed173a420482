import { once } from "node:events";
import { createRequire } from "node:module";
import { Client, GatewayIntentBits, Partials } from "discord.js";
import { expect, onTestFinished } from "vitest";
import { LoopbackDiscord } from "../../src/testing/index.ts";

const { Guilds, GuildMessages, DirectMessages, MessageContent } = GatewayIntentBits;

// Once a bot has run in this process, Pi's undici carries every request that does not bring an agent.
const { Agent } = createRequire(import.meta.resolve("discord.js"))("undici");

export const PLAIN_INTENTS = [Guilds, GuildMessages, DirectMessages];

/** A loopback Discord and an unmodified client that has not logged in. `heard` collects the messages it gets. */
export async function prepare(options = {}, intents = [...PLAIN_INTENTS, MessageContent]) {
  const discord = await LoopbackDiscord.start(options);
  const rest = { api: discord.apiUrl, retries: 0, agent: new Agent() };
  const client = new Client({ intents, partials: [Partials.Channel], rest });
  const heard = [];
  client.on("messageCreate", (message) => heard.push(message));
  onTestFinished(async () => {
    await client.destroy();
    await discord.close();
  });
  return { discord, client, heard };
}

/** `general` is the channel as a test sees it, and `channel` as the client does. */
export async function connect(options, intents) {
  const { discord, client, heard } = await prepare(options, intents);
  await Promise.all([once(client, "clientReady"), client.login(discord.token)]);
  const general = discord.channel("general");
  const channel = client.channels.cache.get(general.id);
  return { discord, client, heard, general, channel, guild: channel.guild };
}

export function row(...labels) {
  return { type: 1, components: labels.map((label) => ({ type: 2, style: 1, label, custom_id: `id-${label}` })) };
}

export function refusedWith(code) {
  return expect.objectContaining({ code });
}
