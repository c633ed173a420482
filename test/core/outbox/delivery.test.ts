import { execFileSync } from "node:child_process";
import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { answered, echo, sendOf } from "../../support/echo.ts";
import { risky } from "../../support/holds.ts";
import { call, obedient, order } from "../../support/orders.ts";
import { type Stage, startStage } from "../../support/stage.ts";

const scout = { agents: [{ name: "scout", displayName: "Scout", prompt: "" }] };

/** For a turn whose reply cannot be delivered. `requests` counts those that the agent has had by its end. */
async function turnEnded(stage: Stage, requests: number): Promise<void> {
  await stage.until("the request", () => stage.requests("agent").length >= requests);
  await stage.until("the turn to end", async () => (await stage.metric("roundtable_turns_running")) === 0);
}

test("a send whose answer is lost posts once, and two replies with the same text are still two", async (context) => {
  const stage = await startStage(context, { agent: () => "Same words." });
  const replies = () => stage.posts().filter(({ content }) => content.includes("Same words."));
  await stage.ask("first", "Same words.");

  stage.discord.inject({ on: sendOf("Same words."), times: 1, loseAnswer: "reset" });
  await stage.ask("the answer is lost", "Same words.");
  stage.discord.inject({ on: sendOf("Same words."), times: 1, status: 502 });
  await stage.time.hurry(stage.ask("the request is lost", "Same words."));
  await stage.idle();
  expect(replies()).toHaveLength(3);
});

test("a kill while a send is unanswered does not post it again", async (context) => {
  const stage = await startStage(context, { child: true, agent: echo });
  stage.discord.inject({ on: sendOf("m1"), times: 1, loseAnswer: "hang" });
  await stage.ask("m1", "m1.");
  await stage.restart("kill", { child: false });
  await stage.ask("m2", "m2.");
  expect(answered(stage)).toEqual(["m1", "m2"]);
});

test("a send that lands after it has been made again is removed, and an earlier equal reply stays", async (context) => {
  const stage = await startStage(context, { child: true, agent: () => "Same words." });
  const replies = () => stage.posts().filter(({ content }) => content.includes("Same words."));
  const sends = () => stage.discord.requests.filter(sendOf("Same words."));
  const earlier = await stage.ask("first", "Same words.");
  const gate = Promise.withResolvers<void>();
  stage.discord.inject({ on: sendOf("Same words."), times: 1, heldUntil: gate.promise });
  stage.discord.owner.say(stage.entry, "second");
  await stage.until("the send", () => sends().length === 2);
  await stage.restart("kill", { child: false });
  const repeated = await stage.waitForPost("Same words.", { after: earlier });
  gate.resolve();
  await stage.until("the late send", () => sends()[1]?.status === 200);
  await stage.time.hurry(stage.until("its removal", () => replies().length < 3));
  expect(replies()).toEqual([earlier, repeated]);
});

test("with all of Discord down across a restart, the stored reply arrives once and the model is not asked again", async (context) => {
  const stage = await startStage(context, { child: true });
  let lift = () => {};
  stage.agent = (request) => {
    lift = stage.discord.inject({ on: /./, status: 503 });
    return echo(request);
  };
  stage.discord.owner.say(stage.entry, "m1");
  await turnEnded(stage, 1);
  await stage.kill();
  const asked = () => stage.discord.requests.filter(({ line }) => line.includes("applications/@me")).length;
  const before = asked();
  const started = stage.start({ child: false });
  await stage.time.hurry(stage.until("the bot to try twice", () => asked() >= before + 2));
  expect(stage.bot.output).toContain("Discord cannot be reached");
  lift();
  await stage.time.hurry(started);
  await stage.waitForPost("m1.");
  await stage.idle();
  expect([answered(stage), stage.requests("agent").length]).toEqual([["m1"], 1]);
});

test("a rate limit holds back its own channel and no other", async (context) => {
  const stage = await startStage(context, { agent: echo, config: scout });
  const channel = stage.discord.channel("scout");
  // The webhook's limit is met by posting as the bot, whose own limit has to be waited out.
  const carriesReply = ({ line, body }) => line.startsWith("POST") && body?.content?.includes("m1.");
  stage.discord.inject({ on: carriesReply, times: 2, retryAfterMs: 8000 });
  stage.discord.owner.say(stage.entry, "m1");
  const limited = await stage.until("two 429s", () => stage.discord.requests.filter(({ status }) => status === 429)[1]);
  await stage.ask("m2", "m2.", { channel });
  expect(answered(stage)).toEqual([]);

  await stage.waitForPost("m1.");
  const [, , again] = stage.discord.requests.filter(carriesReply);
  expect(again?.at).toBeGreaterThanOrEqual(limited.at + 8000);
});

test("a refused reply goes to its asker directly and does not block the queue, and the owner hears of it once", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { owner } = stage.discord;
  const isReply = ({ line, body }) => JSON.stringify(body).includes("heard") && !line.includes(owner.dm.id);
  const lift = stage.discord.inject({ on: isReply, status: 403, code: 50013 });
  for (const marker of ["m1", "m2"]) {
    owner.say(stage.entry, marker);
    await stage.waitForPost(`${marker}.`, { channel: owner.dm });
  }
  lift();
  await stage.ask("m3", "m3.");
  await stage.waitForPost(/refused a message in <#\d+>.*roundtable doctor/, { channel: owner.dm });
  expect([answered(stage), stage.posts(owner.dm).length]).toEqual([["m3"], 3]);
});

test("a reply for a channel that was deleted is given up, and the owner hears of it", async (context) => {
  const stage = await startStage(context, { agent: echo });
  const { owner } = stage.discord;
  const thread = owner.openThread(stage.entry, "brief");
  stage.agent = (request) => {
    stage.discord.deleteChannel(thread);
    return echo(request);
  };
  owner.say(thread, "m1");
  await stage.waitForPost("not delivered", { channel: owner.dm });
  stage.discord.refusals.splice(0);
  stage.agent = echo;
  await stage.ask("m2", "m2.");
});

test("a webhook deleted in mid-stream is made again, and its draft does not stay beside the reply", async (context) => {
  const deleted = Promise.withResolvers<string>();
  const stage = await startStage(context, { agent: () => ({ text: "Dear all, this is ", more: deleted.promise }) });
  await stage.ask("Write", "Dear all");
  for (const webhook of stage.discord.webhooks(stage.entry)) stage.discord.deleteWebhook(webhook);
  deleted.resolve("the end.");
  await stage.waitForPost("the end.");
  await stage.idle();
  expect(stage.posts().filter(({ content }) => content.includes("Dear all"))).toHaveLength(1);
  expect(stage.discord.webhooks(stage.entry)).toHaveLength(1);
});

test("a split reply that is written again after a kill keeps its order, though a removal fails", async (context) => {
  const parts = ["First", "Second", "Third"];
  const text = parts.map((part) => `${part} part. ${"word ".repeat(330)}`).join("\n\n");
  const stage = await startStage(context, { child: true, agent: () => ({ text: `${text}More`, hang: true }) });
  const shown = () => stage.posts().flatMap(({ content }) => content.match(/^(\w+) part\./)?.[1] ?? []);
  await stage.ask("Write", /^Third part\./);
  await stage.kill();

  const isRemovalOf = (part: string) => {
    const id = stage.posts().find(({ content }) => content.startsWith(part))?.id;
    return ({ line }: { line: string }) => line.startsWith("DELETE") && line.endsWith(`/${id}`);
  };
  const lift = stage.discord.inject({ on: isRemovalOf("Third"), status: 503 });
  stage.agent = () => ({ text: "First part. word", hang: true });
  await stage.start();
  await stage.until("the failure", () => stage.discord.requests.some(({ status }) => status === 503));
  await stage.kill();

  lift();
  stage.agent = () => `${text}The end.`;
  const down = stage.discord.inject({ on: /^\w+ \/webhooks/, status: 503 });
  await stage.start();
  await turnEnded(stage, 3);
  down();
  await stage.waitForPost("The end.");
  await stage.idle();
  expect(shown()).toEqual(parts);
});

test("a large file gets the time that a slow line needs", async (context) => {
  const stage = await startStage(context, { agent: obedient() });
  const isUpload = ({ uploads }: { uploads: unknown[] }) => uploads.length > 0;
  stage.project.write("data/work/large.txt", "x".repeat(4_000_000));
  stage.discord.inject({ on: isUpload, delayMs: 20_000 });
  stage.discord.owner.say(stage.entry, order({ name: "send_file", args: { path: "large.txt" } }));
  await stage.until("the upload", () => stage.discord.requests.find(isUpload)?.status, 60_000);
  await stage.waitForPost("Result: Sent.");
  expect(stage.discord.requests.filter(isUpload)).toHaveLength(1);
});

test("a draft that lands just before its reply is sent again does not take the reply's place", async (context) => {
  const more = Promise.withResolvers<string>();
  const stage = await startStage(context, {
    child: true,
    agent: () => ({ text: "Dear all, this is ", more: more.promise }),
  });
  const { owner } = stage.discord;
  const isSend = ({ line }: { line: string }) => line === `POST /channels/${owner.dm.id}/messages`;
  const sends = () => stage.discord.requests.filter(isSend);
  const gates = [Promise.withResolvers<void>(), Promise.withResolvers<void>()];
  for (const { promise } of gates) stage.discord.inject({ on: isSend, times: 1, heldUntil: promise });
  owner.say(owner.dm, "Write");
  await stage.until("the draft's send", () => sends().length === 1);
  more.resolve("the end.");
  await turnEnded(stage, 1);
  await stage.restart("kill", { child: false });
  await stage.until("the reply's send", () => sends().length === 2);
  for (const { resolve } of gates) resolve();
  await stage.waitForPost("the end.", { channel: owner.dm });
  expect(stage.posts(owner.dm)).toHaveLength(1);
});

test("an edit that lands after a later one is undone", async (context) => {
  const more = Promise.withResolvers<string>();
  const words = "word ".repeat(100);
  const stage = await startStage(context, { agent: () => ({ text: words, tokenMs: 100, more: more.promise }) });
  const gate = Promise.withResolvers<void>();
  const isEdit = ({ line }: { line: string }) => line.startsWith("PATCH /webhooks/");
  stage.discord.inject({ on: isEdit, times: 1, heldUntil: gate.promise });
  const reply = await stage.ask("Write", "word");
  const late = await stage.until("the edit", () => stage.discord.requests.find(isEdit));
  more.resolve("The end.");
  await stage.waitForPost(/The end\.\n-# /);
  gate.resolve();
  await stage.until("the late edit", () => late.status);
  await stage.time.hurry(stage.until("the whole reply", () => reply.content.includes("The end.")));
});

test("a card whose webhook was deleted is posted again with its file", async (context) => {
  const stage = await startStage(context, { agent: () => ({ toolCalls: [risky("long".repeat(500))] }) });
  const card = await stage.ask("Tidy up", "attached file");
  stage.agent = () => "Tidied.";
  for (const webhook of stage.discord.webhooks(stage.entry)) stage.discord.deleteWebhook(webhook);
  await stage.discord.owner.press(card, "Approve");
  const settled = await stage.waitForPost("Approved by");
  expect(settled.files.map(({ data }) => String(data))).toEqual([expect.stringContaining("long".repeat(500))]);
});

test("a long message for an owner whose direct messages are closed reaches the channel with its file", async (context) => {
  const text = `${"word ".repeat(2500)}The end.`;
  const stage = await startStage(context, {
    agent: ({ toolResult }) => (toolResult ? "Told." : call("notify_owner", { text })),
  });
  stage.discord.owner.closeDm();
  const { files } = await stage.ask("Tell me", "continued in the file");
  expect(files.map(({ data }) => String(data))).toEqual([expect.stringContaining(text)]);
});

test("the owner hears whose direct messages refused a reply", async (context) => {
  const stage = await startStage(context, { config: ({ alice }) => ({ access: { members: { users: [alice.id] } } }) });
  const { owner, alice } = stage.discord;
  alice.closeDm();
  alice.say(alice.dm, "Hello");
  const { content } = await stage.waitForPost("not delivered", { channel: owner.dm });
  expect(content).toMatch(new RegExp(`direct message to ${alice.mention}.*allow direct messages`));
});

test.runIf(process.platform === "linux")(
  "a full disk is a clear error, and the message is answered when there is room",
  async (context) => {
    const stage = await startStage(context, { child: true, agent: echo });
    const limitFileSize = (bytes: string) =>
      execFileSync("prlimit", [`--pid=${stage.bot.child.pid}`, `--fsize=${bytes}:`]);
    await stage.ask("m1", "m1.");
    await stage.idle();
    limitFileSize("1");
    stage.discord.owner.say(stage.entry, "m2");
    await stage.until("the error", () => /disk is full.*Free some space/.test(stage.bot.output));
    limitFileSize("unlimited");
    await stage.waitForPost("m2.");
    await stage.stop();

    using db = new DatabaseSync(stage.project.path("data/roundtable.db"));
    expect(db.prepare("pragma integrity_check").get()).toEqual({ integrity_check: "ok" });
    expect(answered(stage)).toEqual(["m1", "m2"]);
  },
);

test.runIf(process.platform === "linux")("a start on a full disk says so, and harms nothing", async (context) => {
  const stage = await startStage(context, { agent: echo });
  await stage.ask("m1", "m1.");
  await stage.stop();
  const { child, ended } = stage.spawn(["start"]);
  execFileSync("prlimit", [`--pid=${child.pid}`, "--fsize=1:"]);
  expect(await ended).toMatchObject({ code: 1, stderr: expect.stringMatching(/disk is full[\s\S]*Free some space/) });
  await stage.start();
  await stage.ask("m2", "m2.");
  expect(answered(stage)).toEqual(["m1", "m2"]);
});

test("later posts do not wait for a slow upload, which is made once", async (context) => {
  const stage = await startStage(context, { agent: obedient() });
  const isUpload = ({ uploads }: { uploads: unknown[] }) => uploads.length > 0;
  const gate = Promise.withResolvers<void>();
  stage.project.write("data/work/large.txt", "x".repeat(400_000));
  stage.discord.inject({ on: isUpload, heldUntil: gate.promise });
  stage.discord.owner.say(stage.entry, order({ name: "send_file", args: { path: "large.txt" } }));
  await stage.until("the upload", () => stage.discord.requests.some(isUpload));
  await stage.time.hurry(stage.waitForPost("Result: Sent."));
  gate.resolve();
  await stage.waitForPost(({ files }) => files.length > 0);
  await stage.idle();
  expect(stage.discord.requests.filter(isUpload)).toHaveLength(1);
});

test("a send that lands late is removed though the bot has restarted meanwhile", async (context) => {
  const stage = await startStage(context, { child: true, agent: echo });
  const sends = () => stage.discord.requests.filter(sendOf("m1"));
  const gate = Promise.withResolvers<void>();
  stage.discord.inject({ on: sendOf("m1"), times: 1, heldUntil: gate.promise });
  stage.discord.owner.say(stage.entry, "m1");
  await stage.until("the send", () => sends().length);
  await stage.restart("kill", { child: false });
  await stage.waitForPost("m1.");
  await stage.restart();
  gate.resolve();
  await stage.until("the late send", () => sends()[0]?.status);
  expect(answered(stage)).toEqual(["m1", "m1"]);
  stage.time.advance(60_000);
  await stage.time.hurry(stage.until("its removal", () => answered(stage).length === 1));
});

test("an edit that a killed bot left on its way is undone when it lands", async (context) => {
  const stage = await startStage(context, {
    child: true,
    agent: () => ({ text: "word ".repeat(100), tokenMs: 100, hang: true }),
  });
  const gate = Promise.withResolvers<void>();
  const isEdit = ({ line }: { line: string }) => line.startsWith("PATCH /webhooks/");
  stage.discord.inject({ on: isEdit, times: 1, heldUntil: gate.promise });
  const reply = await stage.ask("Write", "word");
  const late = await stage.until("the edit", () => stage.discord.requests.find(isEdit));
  stage.agent = () => "The end.";
  await stage.restart("kill", { child: false });
  await stage.waitForPost(/The end\.\n-# /);
  gate.resolve();
  await stage.until("the late edit", () => late.status);
  stage.time.advance(60_000);
  await stage.time.hurry(stage.until("the reply", () => reply.content.includes("The end.")));
});
