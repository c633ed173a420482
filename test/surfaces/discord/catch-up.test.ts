import { expect } from "vitest";
import type { Channel } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { answered, echo, markers } from "../../support/echo.ts";
import { type Stage, startStage } from "../../support/stage.ts";

const MINUTE = 60_000;
const READ_OF_ONE_MESSAGE = /^GET \/channels\/\d+\/messages\/\d+$/;

/** Makes a message a reply, so that the bot has to ask Discord for what it answers. */
const asReply = (stage: Stage, channel: Channel) => ({ replyTo: stage.discord.otherBot.say(channel, "An aside.") });

/** Keeps the bot reading the next message that is a reply, until `release`. */
function holdReply(stage: Stage) {
  const gate = Promise.withResolvers<void>();
  const on = READ_OF_ONE_MESSAGE;
  stage.discord.inject({ on, times: 1, heldUntil: gate.promise });
  const reached = () => stage.until("the read", () => stage.discord.requests.some(({ line }) => on.test(line)));
  return { reached, release: gate.resolve };
}

/** A bot that is held up in one channel is never idle. But it has come to every event before one that it has handled. */
function goneAsFarAsItCan(stage: Stage): Promise<void> {
  return stage.heardAll(stage.discord.channel("dashboard"));
}

async function betweenLogins(stage: Stage, happen: () => void): Promise<void> {
  const { gateway } = stage.discord;
  const before = gateway.counts.identifies;
  gateway.drop({ resumable: false, stayDown: true });
  happen();
  gateway.restore();
  await stage.until("the login", () => gateway.counts.identifies > before);
}

test.for(["channel", "direct message"])(
  "a fresh login in the middle of a catch-up loses nothing in a %s",
  async (place, context) => {
    const stage = await startStage(context, { agent: echo });
    const { owner } = stage.discord;
    const channel = place === "channel" ? stage.entry : owner.dm;
    const reply = holdReply(stage);
    await betweenLogins(stage, () => owner.say(channel, "m1", asReply(stage, channel)));
    await reply.reached();
    await betweenLogins(stage, () => owner.say(channel, "m2"));
    owner.say(channel, "m3");
    await goneAsFarAsItCan(stage);
    reply.release();
    await stage.waitForPost("m3.", { channel });
    expect(answered(stage, channel)).toEqual(markers(1, 3));
  },
);

test.for(["thread", "forum post"])(
  "a %s with a mention is caught up although it has been archived",
  async (place, context) => {
    const stage = await startStage(context, { agent: echo });
    const { owner, bot } = stage.discord;
    const parent = stage.discord.createChannel("lounge", { forum: place === "forum post" });
    const thread = owner.openThread(parent, "elsewhere");
    if (place === "thread") owner.say(parent, "Not for the bot.");
    await stage.ask(`<@${bot.id}> m1`, "m1.", { channel: thread });
    await betweenLogins(stage, () => {
      owner.say(thread, "m2");
      stage.discord.archiveThread(thread);
    });
    await stage.waitForPost("m2.", { channel: thread });
    expect(answered(stage, thread)).toEqual(["m1", "m2"]);
  },
);

test("a first direct message that is over 24 hours old is not skipped in silence", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { owner } = stage.discord;
  await stage.stop();
  owner.say(owner.dm, "m1");
  stage.time.advance(25 * 60 * MINUTE);
  await stage.start();
  await stage.waitForPost("Skipped 1 message", { channel: owner.dm });
  expect(stage.requests("agent")).toEqual([]);
});

test("messages that were written minutes apart are no flood, in whatever order they are caught up", async (context) => {
  const stage = await startStage(context, {
    agent: echo,
    config: ({ alice }) => ({ access: { members: { users: [alice.id] } }, limits: { messagesPerMinute: 2 } }),
  });
  const { alice } = stage.discord;
  await stage.stop();
  alice.say(alice.dm, "m1", asReply(stage, alice.dm));
  for (const marker of markers(2, 4)) {
    stage.time.advance(2 * MINUTE);
    alice.say(stage.entry, marker);
  }
  const reply = holdReply(stage);
  await stage.start();
  await stage.waitForPost("m4.");
  reply.release();
  await stage.waitForPost("m1.", { channel: alice.dm });
  expect(answered(stage, alice.dm)).toEqual(["m1"]);
});

test("a message that a catch-up has refused is not taken when its live event follows", async (context) => {
  const turn = Promise.withResolvers<void>();
  const history = Promise.withResolvers<void>();
  const stage = await startStage(context, {
    config: { limits: { queue: 3 } },
    agent: (request) => turn.promise.then(() => echo(request)),
  });
  const { discord, entry } = stage;
  discord.owner.say(entry, "m1");
  await stage.until("the first turn", () => stage.requests("agent").length);
  discord.inject({ on: new RegExp(`^GET /channels/${entry.id}/messages$`), times: 1, heldUntil: history.promise });
  const reply = holdReply(stage);
  await betweenLogins(stage, () => discord.owner.say(entry, "m2"));
  for (const marker of markers(3, 5)) discord.owner.say(entry, marker);
  // Keeps the catch-up going until the queue has room again.
  discord.owner.say(entry, "m6", asReply(stage, entry));
  history.resolve();
  await stage.waitForPost("3 messages are waiting");
  await reply.reached();
  turn.resolve();
  await stage.waitForPost("m4.");
  reply.release();
  await stage.ask("m7", "m7.");
  expect(answered(stage)).toEqual([...markers(1, 4), "m6", "m7"]);
});

test.for([
  ["what it answers is still being read", { on: READ_OF_ONE_MESSAGE }],
  ["the answer to opening it was lost", { on: /^POST .*\/threads$/, loseAnswer: "reset" }],
] as const)("a message in a mention's thread follows the mention, though %s", async ([, fault], context) => {
  const stage = await startStage(context, { agent: echo });
  const { discord } = stage;
  const gate = Promise.withResolvers<void>();
  discord.inject({ ...fault, times: 1, heldUntil: "loseAnswer" in fault ? undefined : gate.promise });
  const mention = discord.owner.say(
    discord.channel("general"),
    `<@${discord.bot.id}> m1`,
    asReply(stage, discord.channel("general")),
  );
  const thread = await stage.until("the thread", () => discord.channels.find(({ id }) => id === mention.id));
  discord.owner.say(thread, "m2");
  await goneAsFarAsItCan(stage);
  gate.resolve();
  await stage.ask("m3", "m3.", { channel: thread });
  expect(answered(stage, thread)).toEqual(markers(1, 3));
});

test("a thread's first message is not quoted again to a follow-up that comes while it is judged", async (context) => {
  const gate = Promise.withResolvers<string>();
  const stage = await startStage(context, { agent: echo, judge: () => gate.promise });
  const { discord } = stage;
  const mention = discord.owner.say(discord.channel("general"), `<@${discord.bot.id}> m1`);
  const thread = await stage.until("the thread", () => discord.channels.find(({ id }) => id === mention.id));
  await stage.until("the judge's request", () => stage.requests("judge").length);
  discord.owner.say(thread, "m2");
  await stage.heardAll(thread);
  gate.resolve("{}");
  await stage.waitForPost("m2", { channel: thread });
  expect(answered(stage, thread)).toEqual(["m1", "m2"]);
});
