import { pino } from "pino";
import { expect, type TestContext, test } from "vitest";
import type { Conversation } from "../../../src/core/chat/conversations.ts";
import { realTimers } from "../../../src/lib/timers.ts";
import { createClient, identify } from "../../../src/surfaces/discord/client.ts";
import { Directory } from "../../../src/surfaces/discord/directory.ts";
import { DiscordSurface } from "../../../src/surfaces/discord/surface.ts";
import { type Channel, type DiscordOptions, LoopbackDiscord } from "../../../src/testing/index.ts";

const at = ({ id }: Channel) => ({ channel: id }) as Conversation;

/** As a worker has it: with no gateway. */
async function open(context: TestContext, options?: DiscordOptions) {
  const discord = await LoopbackDiscord.start(options);
  context.onTestFinished(() => discord.close());
  const client = createClient(discord);
  const server = { application: discord.bot.id, guild: discord.guild.id, owner: discord.owner };
  identify(client, server);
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
  owner.openThread(general, "thread", { from: starter });
  for (const [channel, message] of [
    [general, plain],
    [owner.dm, direct],
    [general, starter],
  ] as const) {
    await surface.markWaiting(channel.id, message.id, true);
    expect([...message.reactions]).toEqual(["⏳"]);
    await surface.markWaiting(channel.id, message.id, false);
    expect([...message.reactions]).toEqual([]);
  }
});

test("the hourglass also leaves a thread that has been archived", async (context) => {
  const { discord, surface, general } = await open(context);
  const thread = discord.owner.openThread(general, "thread");
  const message = discord.owner.say(thread, "Hello");
  await surface.markWaiting(thread.id, message.id, true);
  discord.archiveThread(thread);
  await surface.markWaiting(thread.id, message.id, false);
  expect([...message.reactions]).toEqual([]);
});

test("a message that carries the hourglass can be read, in a channel and in a direct message", async (context) => {
  const { discord, surface, general } = await open(context);
  const { owner } = discord;
  for (const channel of [general, owner.dm]) {
    const message = owner.say(channel, "Hello");
    await surface.markWaiting(channel.id, message.id, true);
    owner.edit(message, "Goodbye");
    expect(await surface.reread(channel.id, message.id)).toEqual({ text: "Goodbye", forOthers: false, attached: [] });
    expect(await surface.writtenAfter(at(channel), "1")).toMatchObject([{ text: "Goodbye" }]);
  }
});

test("without Add Reactions, nothing is marked and nothing fails", async (context) => {
  const { discord, surface, general } = await open(context, { lacks: ["AddReactions"] });
  const message = discord.owner.say(general, "Hello");
  await surface.markWaiting(general.id, message.id, true);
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

test("a trigger may read a channel that is as open as its own, and not one whose history is closed", async (context) => {
  const { discord, client, general } = await open(context);
  const conversations = { homeId: () => "home", get: async () => at(general) };
  const directory = new Directory(client, discord.guild.id, conversations as never, {});
  const overwrites = [{ id: discord.alice.id, deny: ["ReadMessageHistory" as const] }];
  const mayRead = async ({ id }: Channel) =>
    directory.allows({ id: "trigger:builds", name: "builds" }, await directory.channel(id), ["ReadMessageHistory"]);
  expect(await mayRead(discord.createChannel("open"))).toBe(true);
  expect(await mayRead(discord.createChannel("closed", { overwrites }))).toBe(false);
});
