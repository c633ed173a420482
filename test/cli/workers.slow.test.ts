import { existsSync, readFileSync } from "node:fs";
import { expect } from "vitest";
import type { ModelRequest } from "../../src/testing/index.ts";
import { test } from "../support/concurrent.ts";
import { postgresDatabase } from "../support/databases.ts";
import { answered, echo, markers } from "../support/echo.ts";
import { bash, cardSays, discreet, heardAfter, judgeSays, risky, runs } from "../support/holds.ts";
import { createStage, type Stage } from "../support/stage.ts";
import { zoneAtMidday } from "../support/time.ts";
import { byWorker, sayToWorker, startWithWorker, startWorker } from "../support/workers.ts";
import { appeared, inWorkspace, put, waitFor, withButton } from "../support/workspace.ts";

const call = (name: string, args: object) => ({ toolCalls: [{ name, args }] });
const reportResult = ({ toolResult, text }: ModelRequest) => `Result: ${toolResult ?? text}`;

test("workers share the turns of several conversations, each answered once and in order", async (context) => {
  const names = ["one", "two", "three", "four"];
  const url = await postgresDatabase(context);
  const agents = names.map((name) => ({ name, displayName: name, prompt: "You echo." }));
  const { stage, worker } = await startWithWorker(context, url, { agents });
  const second = await startWorker(stage);
  const channels = names.map((name) => stage.discord.channel(name));
  const sayToAll = (marker: string) => channels.map((channel) => stage.discord.owner.say(channel, marker));
  // Whoever takes the first round, only a worker finishes it: the leader hangs, and hands its turns back as it stops.
  stage.agent = (request) => (byWorker(request) ? echo(request) : { hang: true });
  sayToAll("m1");
  await stage.until("the first round", () => stage.requests("agent").length === names.length);
  const first = await stage.stop();
  await stage.until("the workers", () => stage.requests("agent").filter(byWorker).length === names.length);
  await stage.start();

  stage.agent = (request) => ({ text: echo(request), delayMs: 20 });
  for (const marker of markers(2, 9)) {
    sayToAll(marker);
    await stage.waitForPost(`${marker}.`, { channel: channels[0] });
  }
  await stage.idle();

  for (const channel of channels) expect(answered(stage, channel)).toEqual(markers(1, 9));
  const askedForGateway = stage.discord.requests.filter(({ line }) => line === "GET /gateway/bot");
  expect(askedForGateway.length, "twice for each start, and never for a worker").toBeLessThanOrEqual(4);
  for (const outcome of await Promise.all([first, worker.end("SIGTERM"), second.end("SIGTERM"), stage.stop()])) {
    expect(outcome.code).toBe(0);
    expect(outcome.output).not.toContain(new URL(url).password);
    expect(outcome.output).not.toMatch(/"level":[456]0/);
  }
});

test("holds, Stop, schedules and channel reading work for turns on a worker", async (context) => {
  const url = await postgresDatabase(context);
  const { stage } = await startWithWorker(context, url, { hold: ["write"] });
  const { owner } = stage.discord;

  const write = call("write", { path: "note.txt", content: "approved" });
  await sayToWorker(stage, "write it", write, reportResult);
  const card = await stage.waitForPost(withButton("Approve"));
  expect(existsSync(stage.project.path("data/work/note.txt"))).toBe(false);
  await owner.press(card, "Approve");
  await stage.until("the file", () => existsSync(stage.project.path("data/work/note.txt")));
  await stage.idle();
  expect(readFileSync(stage.project.path("data/work/note.txt"), "utf8")).toBe("approved");

  const hanging = await sayToWorker(stage, "think for ever", { hang: true }, reportResult);
  await owner.run(stage.entry, "/roundtable stop");
  const stopped = await stage.waitForPost("Stopped by");
  await stage.until("the worker to hang up", () => hanging.state === "aborted");

  const read = call("channel_read", { channel: "roundtable", around: stopped.id, limit: 7 });
  await sayToWorker(stage, "look back", read, reportResult);
  await stage.waitForPost(/Result: .*think for ever/s);

  const remind = call("schedule_create", { title: "Tea", prompt: "The kettle boils.", in_minutes: 0.02 });
  await sayToWorker(stage, "remind me", remind, ({ text }) => (text.includes("kettle") ? "Tea time." : "Set."));
  await stage.waitForPost("Tea time.");

  await sayToWorker(stage, "leak it", `The address: ${url}`, reportResult);
  expect((await stage.waitForPost("The address: ")).content).not.toContain(new URL(url).password);
  await stage.idle();
  expect(stage.posts().filter(({ content }) => content.includes("Tea time."))).toHaveLength(1);
});

test("one budget holds across processes", async (context) => {
  const names = ["one", "two", "three", "four", "five", "six"];
  const agents = names.map((name) => ({ name, displayName: name, prompt: "You answer.", thinking: "low" }));
  const { stage } = await startWithWorker(context, await postgresDatabase(context), {
    agents,
    budget: { dailyCalls: 4 },
    timeZone: zoneAtMidday(),
  });
  const channels = names.map((name) => stage.discord.channel(name));
  const replies = await Promise.all(channels.map((channel) => stage.ask("go", /Done\.|budget is spent/, { channel })));
  expect(stage.model.requests).toHaveLength(4);
  expect(replies.filter(({ content }) => content.includes("Done."))).toHaveLength(4);
  expect((await stage.run(["usage"])).stdout).toMatch(/^\d{4}-\d\d-\d\d +4 +400 /m);
});

/** Delegates until a worker has the task, on which it then hangs. The leader's research ends at once. */
async function researchOnWorker(stage: Stage): Promise<ModelRequest> {
  const before = stage.model.requests.length;
  const onWorker = () => stage.model.requests.slice(before).find(({ model }) => model === "third");
  const reports = () => stage.posts().filter(({ content }) => content.startsWith("Report: ")).length;
  stage.agent = ({ model, text, toolResult }) => {
    if (model === "third") return { hang: true };
    if (text.includes("Found by the leader")) return "Report: found.";
    return text.includes("look into it") && !toolResult
      ? call("delegate_task", { title: "Tides", task: `Question ${crypto.randomUUID()}` })
      : "Noted.";
  };
  stage.worker = () => "Found by the leader.";
  for (;;) {
    const known = reports();
    stage.discord.owner.say(stage.entry, "look into it");
    await stage.until("a process to take the task", () => onWorker() || reports() > known);
    const request = onWorker();
    if (request) return request;
  }
}

test("research on a worker can be stopped, and moves on when that worker shuts down", async (context) => {
  const { stage, worker } = await startWithWorker(context, await postgresDatabase(context));
  const first = await researchOnWorker(stage);
  // The thread of an earlier task may still show its own Stop button.
  const question = /Question [\w-]+/.exec(first.text)?.[0] ?? expect.fail("the task is not in the request");
  const thread = await stage.until("the task's thread", () =>
    stage.discord.channels.find(({ messages }) => messages.some(({ content }) => content.includes(question))),
  );
  const progress = await stage.waitForPost(withButton("Stop"), { channel: thread });
  await stage.discord.owner.press(progress, "Stop");
  await stage.until("the worker to hang up", () => first.state === "aborted");
  await stage.idle();

  await researchOnWorker(stage);
  const after = stage.posts().at(-1);
  expect((await worker.end("SIGTERM")).code).toBe(0);
  await stage.waitForPost("Report: found.", { after });
});

test("a worker that starts first waits for the bot, and one on SQLite is refused", async (context) => {
  const stage = await createStage(context);
  const refused = await stage.run(["worker"]);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringContaining("workers need Postgres")]);

  stage.configure({ database: { url: await postgresDatabase(context) } });
  const worker = stage.spawn(["worker"]);
  await stage.until("the worker to wait", () => worker.output.includes("waiting for the first roundtable start"));
  await stage.start();
  await stage.until("the worker to be ready", () => worker.ready);
  expect((await stage.run(["chat"], { stdin: "hello\n" })).stdout).toContain("Done.");
  const checks = JSON.parse((await stage.run(["doctor", "--json"])).stdout);
  expect(JSON.stringify(checks)).toMatch(/"name":"database","ok":true,"detail":"Postgres/);
});

test("a worker takes queued messages as they now stand, while nobody holds the gateway", async (context) => {
  const { stage } = await startWithWorker(context, await postgresDatabase(context));
  const { owner } = stage.discord;
  const gate = Promise.withResolvers<string>();
  await sayToWorker(stage, "first", gate.promise, echo);
  const [edited, deleted] = ["m2", "m3", "m4"].map((text) => owner.say(stage.entry, text));
  await stage.until("the queue", async () => (await stage.metric("roundtable_inbox_waiting")) === 3);
  await stage.kill();
  owner.edit(edited, "m22");
  owner.delete(deleted);
  gate.resolve("Done.");
  const next = await stage.until("the next turn", () =>
    stage.requests("agent").find(({ text }) => text.includes("m4")),
  );
  expect(echo(next)).toBe("heard m22 m4.");
});

/** A worker keeps the conversation, and takes whatever comes next in it, until the file `<name>.go` is there. */
async function keepOnWorker(stage: Stage, name: string, ...further: ReturnType<typeof bash>[]): Promise<void> {
  const toolCalls = [bash(`echo > ${name}.begun; ${waitFor(`${name}.go`)}`), ...further];
  await sayToWorker(stage, name, { toolCalls }, discreet);
  await appeared(stage, `${name}.begun`);
}

async function sayMarked(stage: Stage, text: string, as = stage.discord.owner, options = {}) {
  const message = as.say(stage.entry, text, options);
  await stage.until("the waiting mark", () => message.reactions.size > 0);
  return message;
}

test("a marked message steers a worker's turn, another person's follows it, and both lose their marks", async (context) => {
  const access = { members: { everyone: true } };
  const { stage, worker } = await startWithWorker(context, await postgresDatabase(context), { access });
  await keepOnWorker(stage, "work", bash("echo > skipped"));
  const before = stage.requests("agent").length;
  const marked = [await sayMarked(stage, "WAIT"), await sayMarked(stage, "NEXT", stage.discord.alice)];
  put(stage, "work.go");
  await stage.idle();

  const heard = stage.requests("agent").slice(before);
  expect(heard.map(({ model, text }) => [model, /WAIT|NEXT/.exec(text)?.[0]])).toEqual([
    ["second", "WAIT"],
    ["second", "NEXT"],
  ]);
  expect(inWorkspace(stage, "skipped")).toBeUndefined();
  await stage.until("the marks to go", () => marked.every(({ reactions }) => reactions.size === 0));
  expect(worker.output).not.toMatch(/"level":[456]0/);
});

test("a worker runs a held call once after a yes that had to wait, and none that is denied", async (context) => {
  const { stage } = await startWithWorker(context, await postgresDatabase(context), { steering: false });
  await sayToWorker(stage, "first", { toolCalls: [risky("denied")] }, discreet);
  const denied = await stage.waitForPost(withButton("Deny"));
  await stage.discord.owner.press(denied, "Deny");
  await cardSays(stage, denied, "Denied");
  await stage.idle();

  await sayToWorker(stage, "second", { toolCalls: [risky("approved")] }, discreet);
  const card = await stage.waitForPost(withButton("Approve"), { after: denied });
  await stage.idle();
  await keepOnWorker(stage, "work");
  stage.judge = () => judgeSays("yes");
  await sayMarked(stage, "yes", stage.discord.owner, { replyTo: card });
  put(stage, "work.go");
  await cardSays(stage, card, "Approved");
  await stage.idle();
  expect([runs(stage), stage.requests("agent").at(-1)?.model]).toEqual([["approved"], "second"]);
});

test("a job that a worker's turn starts wakes its agent once, and Stop ends another", async (context) => {
  const { stage } = await startWithWorker(context, await postgresDatabase(context));
  const begin = async (name: string) => {
    const command = `echo > ${name}.begun; ${waitFor(`${name}.go`)}; echo ${name} >> runs; exit 3`;
    await sayToWorker(stage, name, call("bash", { command, background: true }), discreet);
    await appeared(stage, `${name}.begun`);
    await stage.until("the turn to end", async () => (await stage.metric("roundtable_turns_running")) === 0);
  };
  await begin("built");
  put(stage, "built.go");
  await stage.idle();
  await begin("stopped");
  await stage.discord.owner.run(stage.entry, "/roundtable stop");
  await stage.idle();

  const wakings = stage.requests("agent").filter(({ text }) => text.includes("Exit code 3"));
  expect([runs(stage), wakings.length]).toEqual([["built"], 1]);
});

test("undo takes back a worker's turn: one that has ended, and one that still runs", async (context) => {
  const { stage } = await startWithWorker(context, await postgresDatabase(context));
  const undo = async (meanwhile = () => {}) => {
    const after = stage.entry.messages.at(-1);
    await stage.discord.owner.run(stage.entry, "/roundtable undo");
    meanwhile();
    await stage.waitForPost("undid", { after });
    await stage.idle();
  };
  const write = call("write", { path: "plan.txt", content: "changed" });
  put(stage, "plan.txt", "as it was");
  await heardAfter(stage, () => sayToWorker(stage, "change it", write, discreet));
  await stage.idle();
  expect(inWorkspace(stage, "plan.txt")).toBe("changed");
  await undo();
  expect(inWorkspace(stage, "plan.txt")).toBe("as it was");

  const gate = Promise.withResolvers<string>();
  await sayToWorker(stage, "change it again", write, () => gate.promise);
  await stage.until("the change", () => inWorkspace(stage, "plan.txt") === "changed");
  await undo(() => gate.resolve("Changed."));
  expect(inWorkspace(stage, "plan.txt")).toBe("as it was");
});
