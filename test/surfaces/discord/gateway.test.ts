import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { answered, echo, markers } from "../../support/echo.ts";
import { createStage, startStage } from "../../support/stage.ts";

const HOUR = 3_600_000;

test("a first install answers no old history, in the entry channel or anywhere else", async (context) => {
  const stage = await createStage(context, {
    agent: echo,
    config: (discord) => ({ discord: { entryChannel: discord.channel("general").id } }),
  });
  const { owner, bot } = stage.discord;
  const channel = stage.discord.channel("general");
  owner.say(channel, "m1");
  owner.say(owner.openThread(channel, "old"), "m2");
  owner.say(stage.discord.createChannel("other"), `<@${bot.id}> m3`);
  owner.say(owner.dm, "m4");
  await stage.start();
  await stage.ask("m5", "m5.", { channel });
  await stage.idle();
  expect(stage.requests("agent").map(echo)).toEqual(["heard m5."]);
});

test("after a fresh login, what was missed is answered in order: past 100 messages, in threads and in direct messages", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { owner, gateway } = stage.discord;
  await stage.ask("m0", "m0.");
  gateway.drop({ resumable: false, stayDown: true });
  for (const marker of markers(1, 230)) owner.say(stage.entry, marker);
  const [thread, archived] = [owner.openThread(stage.entry, "new"), owner.openThread(stage.entry, "quiet")];
  owner.say(thread, "m301");
  owner.say(archived, "m302");
  stage.discord.archiveThread(archived);
  owner.say(owner.dm, "m303");
  gateway.restore();
  await stage.until("the login", () => gateway.counts.identifies === 2);
  owner.say(stage.entry, "m231");

  const all = () => [stage.entry, thread, archived, owner.dm].map((channel) => answered(stage, channel));
  await stage.until("every answer", () => all().flat().length >= 235);
  await stage.idle();
  expect(all()).toEqual([markers(0, 231), ["m301"], ["m302"], ["m303"]]);
});

test("messages over 24 hours old are counted and not acted on", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { owner, alice } = stage.discord;
  await stage.stop();
  for (const marker of markers(1, 3)) owner.say(stage.entry, marker);
  alice.say(stage.entry, "She has no access, so hers is not counted.");
  stage.time.advance(2 * HOUR);
  owner.say(stage.entry, "m4");
  stage.time.advance(23 * HOUR);
  await stage.start();
  await stage.waitForPost("m4.");
  await stage.restart();
  await stage.idle();
  expect(answered(stage)).toEqual(["m4"]);
  expect(stage.posts().filter(({ content }) => content.startsWith("Skipped 3 messages"))).toHaveLength(1);
});

test("a gateway that goes silent is noticed, and what was said meanwhile is answered", async (context) => {
  const stage = await startStage(context, { agent: echo, discord: { heartbeatMs: 2000 } });
  stage.discord.gateway.silence();
  await stage.ask("m1", "m1.");
  expect(stage.bot.output).toContain("reconnecting");
});

test.for([
  [4004, /token[\s\S]*Reset the token/],
  [4014, /Message Content intent is off[\s\S]*Switch on/],
] as const)("gateway close %i ends the bot with the fix", async ([code, message], context) => {
  const stage = await startStage(context, { child: true });
  stage.discord.gateway.drop({ code, resumable: false });
  expect(await stage.bot.ended).toMatchObject({ code: 1, stderr: expect.stringMatching(message) });
});

test("a token that REST stops accepting ends the bot too", async (context) => {
  const stage = await startStage(context, { child: true, agent: () => ({ hang: true }) });
  stage.discord.inject({ on: /^POST \/channels/, status: 401 });
  stage.discord.owner.say(stage.entry, "Hello");
  expect(await stage.bot.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("Reset the token") });
});

test.for([
  ["messagesPerMinute", /more than 5 messages in a minute/, 5],
  ["queue", /5 messages are waiting/, 6],
] as const)(
  "a flood past limits.%s gets one refusal, and what was taken is answered",
  async ([key, refusal, taken], context) => {
    const gate = Promise.withResolvers<void>();
    const stage = await startStage(context, {
      config: { limits: { [key]: 5 } },
      agent: (request) => gate.promise.then(() => echo(request)),
    });
    stage.discord.owner.say(stage.entry, "m1");
    await stage.until("the first turn", () => stage.requests("agent").length);
    for (const marker of markers(2, 20)) stage.discord.owner.say(stage.entry, marker);
    await stage.waitForPost(refusal);
    await stage.heardAll();
    gate.resolve();
    await stage.waitForPost(`m${taken}.`);
    await stage.idle();
    expect(answered(stage)).toEqual(markers(1, taken));
    expect(stage.posts().filter(({ content }) => refusal.test(content))).toHaveLength(1);
  },
);

test("a command is run and answered although the answer to its acknowledgement is lost", async (context) => {
  const stage = await startStage(context, { agent: () => ({ hang: true }) });
  const { discord, entry } = stage;
  discord.owner.say(entry, "go");
  await stage.until("the turn", () => stage.requests("agent").length);
  discord.inject({ on: /^POST \/interactions\//, times: 1, loseAnswer: "reset" });
  const { replies } = await discord.owner.run(entry, "/roundtable stop");
  await stage.waitForPost("Stopped by");
  await stage.until("the reply", () => /stop/i.test(replies[0].content));
});

test("a press that fails before it counts says so, and can be repeated", async (context) => {
  const question = { name: "ask_user", args: { question: "Which one?", options: ["This", "That"] } };
  const stage = await startStage(context, {
    config: { access: { members: { everyone: true } } },
    agent: () => ({ toolCalls: [question] }),
  });
  const { discord } = stage;
  const card = await stage.ask("go", "Which one?", { as: discord.alice, channel: discord.alice.dm });
  stage.agent = () => "Chosen.";
  const lift = discord.inject({ on: /^GET \/guilds\/\d+\/members\//, status: 503 });
  const { replies } = await discord.alice.press(card, "This");
  await stage.until("the reason", () => replies[0]?.content.includes("Nothing was done"));
  lift();
  await discord.alice.press(card, "This");
  await stage.waitForPost("Chosen.", { channel: discord.alice.dm });
});
