import { pino } from "pino";
import { expect, type TestContext, test } from "vitest";
import type { Conversation } from "../../../src/core/chat/conversations.ts";
import { realTimers } from "../../../src/lib/timers.ts";
import { createClient } from "../../../src/surfaces/discord/client.ts";
import { DiscordSurface } from "../../../src/surfaces/discord/surface.ts";
import { type Channel, type DiscordOptions, LoopbackDiscord } from "../../../src/testing/index.ts";

const at = ({ id }: Channel) => ({ channel: id }) as Conversation;

/** As a worker has it: with no gateway. */
async function open(context: TestContext, options?: DiscordOptions) {
  const discord = await LoopbackDiscord.start(options);
  context.onTestFinished(() => discord.close());
  const client = createClient(discord);
  const server = { application: discord.bot.id, guild: discord.guild.id, owner: discord.owner };
  const surface = new DiscordSurface(client, {} as never, {} as never, server, {
    log: pino({ enabled: false }),
    timers: realTimers,
  });
  return { discord, client, surface, general: discord.channel("general") };
}

test("a waiting message gets an hourglass and loses it: in a channel, a direct message and at a thread's start", async (context) => {
  const { discord, surface, general } = await open(context);
  const { owner } = discord;
  const [plain, direct, starter] = [general, owner.dm, general].map((channel) => owner.say(channel, "Hello"));
  const thread = owner.openThread(general, "thread", { from: starter });
  for (const [channel, message] of [
    [general, plain],
    [owner.dm, direct],
    [thread, starter],
  ] as const) {
    await surface.markWaiting(at(channel), message.id, true);
    expect([...message.reactions]).toEqual(["⏳"]);
    await surface.markWaiting(at(channel), message.id, false);
    expect([...message.reactions]).toEqual([]);
  }
});

test("without Add Reactions, nothing is marked and nothing fails", async (context) => {
  const { discord, surface, general } = await open(context, { lacks: ["AddReactions"] });
  const message = discord.owner.say(general, "Hello");
  await surface.markWaiting(at(general), message.id, true);
  expect([...message.reactions]).toEqual([]);
});

test("the last own post is found behind any number of other messages, also when its webhook is gone", async (context) => {
  const { discord, client, surface, general } = await open(context);
  discord.otherBot.say(general, "Not ours");
  expect(await surface.lastOwnPost(at(general), { after: 0, before: Date.now() + 1000 })).toBeUndefined();
  await client.rest.post(`/channels/${general.id}/messages`, { body: { content: "As the bot" } });
  expect((await surface.lastOwnPost(at(general), { after: 0, before: Date.now() + 1000 }))?.id).toBe(
    general.messages[1].id,
  );

  await client.rest.post(`/channels/${general.id}/webhooks`, { body: { name: "editor" } });
  const [webhook] = discord.webhooks(general);
  await client.rest.post(`/webhooks/${webhook.id}/${webhook.token}`, { body: { content: "As an agent" } });
  discord.deleteWebhook(webhook);
  for (let n = 0; n < 150; n++) discord.alice.say(general, "Chatter");
  const { id, createdAt } = general.messages[2];
  expect(await surface.lastOwnPost(at(general), { after: 0, before: Date.now() + 1000 })).toEqual({
    id,
    at: expect.closeTo(createdAt, -1),
  });
});
