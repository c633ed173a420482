import { existsSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { answered, echo, markers } from "../../support/echo.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { channelNamed } from "../../support/team.ts";

const bash = (command: string) => ({ name: "bash", args: { command } });
const hang = () => ({ hang: true });

function workFile(stage: Stage, name: string): string {
  const path = stage.project.path(`data/work/${name}`);
  return existsSync(path) ? readFileSync(path, "utf8") : "";
}

function toolResults(stage: Stage): string[] {
  const messages = stage.requests("agent").at(-1)?.body.messages ?? [];
  return messages.filter(({ role }) => role === "tool").map(({ content }) => String(content));
}

test("a turn killed in mid-request is answered once, before what was written meanwhile, and the model sees it once", async (context) => {
  const stage = await startStage(context, { child: true, agent: hang });
  const { owner } = stage.discord;
  owner.say(stage.entry, "m1");
  await stage.until("the request", () => stage.requests("agent").length);
  await stage.kill();
  owner.say(stage.entry, "m2");
  owner.say(stage.entry, "m3");
  stage.agent = echo;
  await stage.start();
  await stage.waitForPost("m3.");
  await stage.restart("kill", { child: false });
  await stage.idle();

  expect(answered(stage)).toEqual(markers(1, 3));
  expect(JSON.stringify(stage.requests("agent").at(-1)?.body.messages).match(/\\nm1\\n/g)).toHaveLength(1);
  expect(stage.requests("judge").filter(({ text }) => text.includes('"message":"m1"'))).toHaveLength(1);
});

test("after a kill in mid-batch, a finished call keeps its result, a cut one is unknown, and the rest run", async (context) => {
  const toolCalls = [
    bash("echo one >> log; echo first"),
    bash("echo two >> log; sleep 600"),
    bash("echo three >> log"),
  ];
  const stage = await startStage(context, {
    child: true,
    agent: ({ toolResult }) => (toolResult === undefined ? { text: "On it.", toolCalls } : "Finished."),
  });
  stage.discord.owner.say(stage.entry, "Go");
  await stage.until("the second call", () => workFile(stage, "log").includes("two"));
  await stage.restart("kill");
  await stage.waitForPost("Finished.");

  expect(workFile(stage, "log")).toBe("one\ntwo\nthree\n");
  expect(toolResults(stage)).toEqual(["first", expect.stringMatching(/outcome unknown/i), expect.any(String)]);
  expect(stage.requests("agent")).toHaveLength(2);
  expect(stage.posts().filter(({ content }) => content.includes("On it."))).toHaveLength(1);
});

test("a reply that was half streamed at a kill is finished in place", async (context) => {
  const stage = await startStage(context, {
    child: true,
    agent: () => ({ text: `Dear all, ${"word ".repeat(500)}`, tokenMs: 100 }),
  });
  const draft = await stage.ask("Write", "Dear all");
  await stage.kill();
  stage.agent = () => "Dear all, that is all.";
  await stage.start({ child: false });
  await stage.waitForPost("that is all");
  await stage.idle();
  expect(stage.posts().filter(({ content }) => content.includes("Dear all"))).toEqual([draft]);
});

test("what a turn said before a kill stays while Discord is slow to tell its person's roles", async (context) => {
  const stage = await startStage(context, {
    child: true,
    discord: { roles: { bob: ["crew"] } },
    config: (discord) => ({ access: { members: { roles: [discord.roleId("crew")] } } }),
    agent: ({ toolResult }) => (toolResult ? hang() : { text: "Looking.", toolCalls: [{ name: "agent_list" }] }),
  });
  const gate = Promise.withResolvers<void>();
  const said = await stage.ask("Who is there?", "Looking.", { as: stage.discord.bob });
  const working = await stage.waitForPost("Working (");
  await stage.kill();
  stage.discord.inject({ on: new RegExp(`/members/${stage.discord.bob.id}$`), heldUntil: gate.promise });
  stage.agent = () => "Found.";
  await stage.start({ child: false });
  await stage.time.hurry(stage.until("the turn to be shown again", () => working.content.startsWith("Working…")));
  gate.resolve();
  await stage.waitForPost("Found.");
  expect(said.deleted).toBe(false);
});

test("SIGTERM lets a short turn finish, leaves a long one for the next start, and exits 0", async (context) => {
  const stage = await startStage(context, {
    child: true,
    config: { agents: [{ name: "slow", displayName: "Slow", prompt: "", model: "scripted/second" }] },
  });
  const shuttingDown = () =>
    stage.until("the shutdown", async () => (await stage.metric('roundtable_healthy{check="ready"}')) === 0);
  stage.agent = (request) => (request.model === "second" ? hang() : shuttingDown().then(() => echo(request)));
  const slow = stage.discord.channel("slow");
  stage.discord.owner.say(stage.entry, "m1");
  stage.discord.owner.say(slow, "m2");
  await stage.until("both requests", () => stage.requests("agent").length === 2);
  expect((await stage.stop()).code).toBe(0);
  expect([answered(stage), answered(stage, slow)]).toEqual([["m1"], []]);

  stage.agent = echo;
  await stage.start();
  await stage.waitForPost("m2.", { channel: slow });
  await stage.idle();
  expect(stage.posts(slow).map(({ content }) => content.split("\n")[0])).toEqual(["heard m2."]);
});

test("a turn that crashes the process three times is set aside, and the next message works", async (context) => {
  const stage = await startStage(context, { child: true, agent: hang });
  stage.discord.owner.say(stage.entry, "m1");
  for (const crash of [1, 2, 3]) {
    await stage.until("the request", () => stage.requests("agent").length === crash);
    await stage.restart("kill");
  }
  await stage.waitForPost(/set aside.*crashed 3 times/);
  stage.agent = echo;
  await stage.ask("m2", "m2.");
  expect(answered(stage)).toEqual(["m2"]);
});

test("a second start on the same data is refused, while chat runs beside the first", async (context) => {
  const create = { name: "agent_create", args: { name: "scout", display_name: "Scout", prompt: "You look around." } };
  const stage = await startStage(context, { agent: ({ toolResult }) => toolResult ?? { toolCalls: [create] } });
  const second = await stage.run(["start"]);
  expect(second).toMatchObject({ code: 1, output: expect.stringContaining("already running on this data") });
  expect(stage.discord.gateway.counts.identifies).toBe(1);

  const chat = await stage.run(["chat"], { stdin: "Make a scout\n" });
  expect(chat).toMatchObject({ code: 0, stdout: expect.stringContaining("Created scout") });
  await stage.time.hurry(channelNamed(stage, "scout"));
  expect(stage.posts().filter(({ content }) => content.includes("scout"))).toEqual([]);
});

test("a transcript with an unanswered call, an orphan result and an empty turn is repaired before the request", async (context) => {
  const list = { toolCalls: [{ name: "agent_list" }] };
  const stage = await startStage(context, { agent: ({ toolResult }) => (toolResult ? "Listed." : list) });
  await stage.ask("one", "Listed.");
  await stage.ask("two", "Listed.");
  await stage.stop();
  const db = new DatabaseSync(stage.project.path("data/roundtable.db"));
  db.exec(`
    delete from entries where id = (select min(id) from entries where entry like '%"role":"toolResult"%');
    delete from entries where id = (select max(id) from entries where entry like '%"type":"toolCall"%');
    update entries set entry = json_set(entry, '$.message.content', json('[]'))
      where id = (select max(id) from entries where entry like '%Listed.%')`);
  db.close();
  stage.agent = () => "Fine.";
  await stage.start();
  await stage.ask("three", "Fine.");

  const roles = stage
    .requests("agent")
    .at(-1)
    ?.body.messages.slice(1)
    .map(({ role }) => role);
  expect(roles).toEqual(["user", "assistant", "tool", "assistant", "user"]);
  expect(toolResults(stage)).toEqual([expect.stringMatching(/outcome unknown/i)]);
});
