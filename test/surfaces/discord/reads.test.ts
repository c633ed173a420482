import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { answered, echo } from "../../support/echo.ts";
import { risky } from "../../support/holds.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

const reads = ({ discord }: Stage, pattern: RegExp) => discord.requests.filter(({ line }) => pattern.test(line));
const ONE_MESSAGE = /^GET \/channels\/\d+\/messages\/\d+$/;

test("embed fields, Components V2, polls and stickers are read, and an empty message starts nothing", async (context) => {
  const stage = await startStage(context);
  const { owner, otherBot } = stage.discord;
  const { turn } = toolUser(stage);
  const quoting = async (extra: object) => (await turn("", { replyTo: otherBot.say(stage.entry, "", { extra }) })).text;
  const fields = [{ name: "Cause", value: "expired" }];
  expect(
    await quoting({ embeds: [{ title: "Down", url: "https://a.test/1", fields, footer: { text: "Monitor" } }] }),
  ).toContain("Down\nhttps://a.test/1\nCause: expired\nMonitor");
  const section = {
    type: 9,
    components: [{ type: 10, content: "Build failed" }],
    accessory: { type: 11, media: { url: "" } },
  };
  expect(await quoting({ components: [{ type: 17, components: [section] }] })).toContain("Build failed");
  const answers = ["Soup", "Stew"].map((text, index) => ({ answer_id: index + 1, poll_media: { text } }));
  const extra = {
    sticker_items: [{ id: "1", name: "Walrus", format_type: 1 }],
    poll: { question: { text: "Supper?" }, answers },
  };
  await stage.ask("", "Done.", { extra });
  expect(stage.requests("agent")[2].text).toContain("[sticker: Walrus]\n[poll: Supper?]\n- Soup\n- Stew");

  owner.say(stage.entry, "", { extra: {} });
  await stage.idle();
  expect(stage.requests("agent")).toHaveLength(3);
  expect((await owner.run(stage.entry, "/roundtable why")).replies[0].content).toContain(
    "nothing that the bot can read",
  );
});

test("errors on reads cost neither a typed yes nor a channel_read", async (context) => {
  const stage = await startStage(context, {
    agent: ({ text, toolResult }) => (text.includes("Tidy") && !toolResult ? { toolCalls: [risky("a")] } : "Fine."),
  });
  const card = await stage.ask("Tidy up", ({ buttons }) => buttons.flat().some(({ label }) => label === "Approve"));
  stage.discord.inject({ on: /^GET \/channels\/\d+\/messages/, status: 502, times: 7 });
  await stage.time.hurry(stage.ask("yes", "Fine."));
  await stage.until("the approval", () => card.content.includes("Approved by"));

  stage.discord.inject({ on: /^GET \/guilds\/\d+\/members/, loseAnswer: "reset", times: 2 });
  expect(await toolUser(stage).use("channel_read", { channel: "roundtable" })).toContain("Tidy up");
});

test("what was edited or deleted while the bot was down is taken as it now stands, and live messages are not read again", async (context) => {
  const stage = await startStage(context, { agent: () => ({ hang: true }) });
  const { owner } = stage.discord;
  owner.say(stage.entry, "m1");
  await stage.until("the turn", () => stage.requests("agent").length);
  const [edited, deleted] = ["m2", "m3", "m4"].map((text) => owner.say(stage.entry, text));
  await stage.heardAll();
  await stage.time.hurry(stage.stop());
  owner.edit(edited, "m22");
  owner.delete(deleted);
  stage.agent = echo;
  await stage.start();
  await stage.waitForPost("m4.");
  expect(answered(stage)).toEqual(["m1", "m22", "m4"]);

  await stage.idle();
  const before = reads(stage, ONE_MESSAGE).length;
  const gate = Promise.withResolvers<void>();
  stage.agent = (request) => gate.promise.then(() => echo(request));
  const { length } = stage.requests("agent");
  owner.say(stage.entry, "m5");
  await stage.until("the turn", () => stage.requests("agent").length > length);
  const queued = owner.say(stage.entry, "m6");
  await stage.heardAll();
  gate.resolve();
  await stage.waitForPost("m6.");
  expect(
    reads(stage, ONE_MESSAGE)
      .slice(before)
      .filter(({ line }) => line.endsWith(queued.id)),
  ).toEqual([]);
});

test("a yes that was deleted while the bot was down approves nothing", async (context) => {
  const stage = await startStage(context, { agent: () => ({ toolCalls: [risky("a")] }) });
  const { owner } = stage.discord;
  const card = await stage.ask("Tidy up", ({ buttons }) => buttons.flat().some(({ label }) => label === "Approve"));
  stage.agent = () => "Fine.";
  const history = /^GET \/channels\/\d+\/messages$/;
  const lift = stage.discord.inject({ on: history, status: 502 });
  const yes = owner.say(stage.entry, "yes");
  await stage.until("the yes to be weighed", () => reads(stage, history).some(({ status }) => status === 502));
  await stage.time.hurry(stage.stop());
  lift();
  owner.delete(yes);
  await stage.start();
  await stage.idle();
  expect([card.buttons.flat()[0].label, stage.requests("agent").length]).toEqual(["Approve", 1]);
});

test("a login opens no direct channel twice, and reads each channel's archived threads once", async (context) => {
  const stage = await startStage(context, {
    agent: echo,
    config: ({ alice, bob }) => ({ access: { members: { users: [alice.id, bob.id] } } }),
  });
  const { discord } = stage;
  await stage.ask("m1", "m1.", { as: discord.alice, channel: discord.alice.dm });
  await stage.idle();
  discord.requests.splice(0);
  discord.gateway.drop({ resumable: false });
  for (const person of [discord.alice, discord.bob]) person.say(person.dm, "m2");
  for (const { dm } of [discord.alice, discord.bob]) await stage.time.hurry(stage.waitForPost("m2.", { channel: dm }));
  await stage.idle();
  expect(reads(stage, /^POST \/users\/@me\/channels/)).toEqual([]);
  expect(reads(stage, new RegExp(`${stage.entry.id}/.*archived`))).toHaveLength(1);
});

test("archived private threads, and public ones past the first hundred, are caught up", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { discord, entry } = stage;
  const { owner } = discord;
  const secret = owner.openThread(entry, "secret", { private: true });
  secret.members.add(discord.bot);
  await stage.ask("m1", "m1.", { channel: secret });
  await stage.stop();
  const threads = [secret, ...Array.from({ length: 101 }, () => owner.openThread(entry, "old"))];
  for (const thread of threads.slice(0, 2)) owner.say(thread, "m2");
  for (const thread of threads) {
    discord.archiveThread(thread);
    stage.time.advance(1);
  }
  await stage.start();
  for (const channel of threads.slice(0, 2)) await stage.waitForPost("m2.", { channel });
});

test("strangers' direct messages notify nobody, and the log and doctor name each stranger once", async (context) => {
  const stage = await startStage(context);
  const { bob, owner } = stage.discord;
  for (let n = 0; n < 5; n++) bob.say(bob.dm, "hello");
  await stage.idle();
  expect([...stage.posts(bob.dm), ...stage.posts(owner.dm), ...stage.model.requests]).toEqual([]);
  expect(stage.bot.output.split(bob.id)).toHaveLength(2);
  expect((await stage.run(["doctor"])).stdout).toContain(
    `✓ strangers: direct messages were ignored from bob (${bob.id})`,
  );
});

/** Stops the turn that waits on a failing read, which fails on. */
async function stopDuring(stage: Stage, failing: RegExp): Promise<void> {
  await stage.until("the read to fail", () => reads(stage, failing).some(({ status }) => status === 502));
  await stage.discord.owner.run(stage.entry, "/roundtable stop");
  await stage.waitForPost("Stopped by");
  await stage.idle();
  const { length } = reads(stage, failing);
  stage.time.advance(60_000);
  await stage.idle();
  expect(reads(stage, failing)).toHaveLength(length);
}

test("Stop ends a turn that cannot read what followed a yes, and the card stays open", async (context) => {
  const stage = await startStage(context, { agent: () => ({ toolCalls: [risky("a")] }) });
  const card = await stage.ask("Tidy up", ({ buttons }) => buttons.flat().some(({ label }) => label === "Approve"));
  await stage.idle();
  const history = /^GET \/channels\/\d+\/messages$/;
  stage.discord.inject({ on: history, status: 502 });
  stage.discord.owner.say(stage.entry, "yes");
  await stopDuring(stage, history);
  expect(card.content).not.toContain("Approved");
});

test("Stop ends a turn that cannot read its author's roles", async (context) => {
  const stage = await startStage(context, {
    discord: { roles: { alice: ["crew"] } },
    config: (discord) => ({ access: { members: { roles: [discord.roleId("crew")] } } }),
  });
  const member = /^GET \/guilds\/\d+\/members/;
  // The first read admits the message, and the second is the turn's.
  stage.discord.inject({ on: member, times: 1 });
  stage.discord.inject({ on: member, status: 502 });
  stage.discord.alice.say(stage.entry, "Hello");
  await stopDuring(stage, member);
  expect(stage.model.requests).toEqual([]);
});

test("Stop ends a turn that cannot read its message again after a restart", async (context) => {
  const stage = await startStage(context, { judge: () => ({ hang: true }), config: { judge: { timeoutMs: 600_000 } } });
  stage.discord.owner.say(stage.entry, "Plan a week of meals");
  await stage.until("the judge", () => stage.requests("judge").length);
  await stage.time.hurry(stage.stop());
  stage.discord.inject({ on: ONE_MESSAGE, status: 502 });
  await stage.start();
  await stopDuring(stage, ONE_MESSAGE);
  expect(stage.requests("agent")).toEqual([]);
});
