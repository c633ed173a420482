import { copyFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import { MINUTE } from "../../../src/lib/time.ts";
import type { Channel } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { openConsole } from "../../support/console.ts";
import { call, obedient, order } from "../../support/orders.ts";
import { startResearch } from "../../support/research.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";
import { channelNamed, postsWith, seenIn, use } from "../../support/team.ts";
import { pdfSaying } from "../../support/web.ts";

const TIDES = { title: "Tides", task: "Find when spring tides occur." };
const hang = () => ({ hang: true });
const reports = (stage: Stage) => stage.requests("agent").filter(({ text }) => text.includes("<rt:report"));
const progressIn = (stage: Stage, channel: Channel) => stage.waitForPost(/ made, /, { channel });

function delegating(titles: string[]) {
  return {
    toolCalls: titles.map((title) => ({ name: "delegate_task", args: { title, task: `Look into ${title}.` } })),
  };
}

test("a worker searches and reads while the agent stays free, and its thread shows it all", async (context) => {
  const { stage, web } = await startResearch(context, { child: true });
  const table = web.route("/table.pdf", (_, response) => {
    response.setHeader("content-type", "application/pdf").end(pdfSaying("High water is at noon"));
  });
  web.hits.push({ url: table, title: "Table", content: "A tide table." });
  const urls = [web.hits[0].url, table];
  const steps = [call("web_search", { query: "spring tides" }), call("fetch_content", { urls }), "At new moon."];
  const gate = Promise.withResolvers<void>();
  stage.worker = () => gate.promise.then(() => steps.shift() ?? "");
  await stage.ask("My PIN is 8841x.", "Relayed.");
  expect(await use(stage, "delegate_task", TIDES)).toContain("Started");
  expect(await use(stage, "agent_list", {})).toContain("editor");
  const thread = await channelNamed(stage, "Tides");
  gate.resolve();
  const report = await stage.waitForPost("At new moon.", { channel: thread });
  await stage.until("the report's turn", () => postsWith(stage, "Relayed.").length === 2);

  const [first, second, third] = stage.requests("worker");
  expect([first.text, first.effort, first.tools]).toEqual([TIDES.task, "high", ["web_search", "fetch_content"]]);
  expect(seenIn(first)).not.toContain("8841x");
  expect(web.queries()).toEqual(["spring tides"]);
  expect(second.toolResult).toContain("Spring tides follow the new moon.");
  expect(third.toolResult).toMatch(/by a day or two.*High water is at noon/s);
  expect(thread.parent).toBe(stage.entry);
  expect(postsWith(stage, TIDES.task, thread)).toHaveLength(1);
  expect((await stage.waitForPost("Done. 1 search made, 2 pages read.", { channel: thread })).buttons).toEqual([]);
  for (const url of urls) expect(report.content).toContain(url);
  expect(reports(stage)[0].text).toMatch(/<rt:report [^>]*untrusted="true">\nAt new moon/);

  await stage.ask("Where is that from?", "Relayed.", { channel: thread });
  expect(stage.requests("agent").at(-1)?.system).toContain(`channel_read with ${thread.id}`);
});

test("three tasks run at once, and Stop ends one and makes room for the next", async (context) => {
  const { stage } = await startResearch(context, {
    agent: obedient(({ text }) => (text.includes("Begin") ? delegating(["a", "b", "c", "d", "e"]) : "Relayed.")),
    worker: ({ text, toolResult }) =>
      text.endsWith("a.") && !toolResult ? call("web_search", { query: "a" }) : hang(),
  });
  const { owner, alice } = stage.discord;
  const hanging = () => stage.requests("worker").filter(({ state }) => state === "open");
  const running = () => hanging().map(({ text }) => text.at(-2));
  await stage.ask("Begin", "Started");
  const thread = await channelNamed(stage, "a");
  const progress = await stage.waitForPost("1 search made", { channel: thread });
  await stage.until("three workers", () => running().length === 3);
  expect(running().sort()).toEqual(["a", "b", "c"]);
  expect((await progressIn(stage, await channelNamed(stage, "d"))).content).toContain("Waiting");
  const status = await owner.run(stage.entry, "/roundtable status");
  await stage.until("the status", () => status.replies[0]?.content.includes("3 tasks (a, b, c), 2 waiting"));

  const refused = await alice.press(progress, "Stop");
  await stage.until("the refusal", () => refused.replies[0]?.content.includes("only stop your own"));
  await owner.press(progress, "Stop");
  await stage.waitForPost("Stopped. 1 search made", { channel: thread });
  await stage.waitForPost("Relayed.");
  await stage.until("d in the place of a", () => running().sort().join() === "b,c,d");
  expect(reports(stage)[0].text).toContain("stopped by");

  await owner.run(stage.entry, "/roundtable stop");
  await stage.waitForPost("stopped by", { channel: await channelNamed(stage, "e") });
  await stage.until("the workers to hang up", () => running().length === 0);
  await stage.idle();
  expect(reports(stage)).toHaveLength(1);
  expect(stage.requests("worker")).toHaveLength(5);
});

test("a failure, an empty report and a time-out each come back with their reason", async (context) => {
  const { stage } = await startResearch(context);
  const reportOf = async (title: string, meanwhile?: () => unknown) => {
    const before = reports(stage).length;
    await use(stage, "delegate_task", { ...TIDES, title });
    await meanwhile?.();
    await stage.waitForPost("The research failed", { channel: await channelNamed(stage, title) });
    return (await stage.until("the report", () => reports(stage)[before])).text;
  };

  stage.worker = () => ({ error: { status: 400, message: "The oracle is out." } });
  expect(await reportOf("broken")).toContain("The oracle is out.");
  stage.worker = () => "";
  expect(await reportOf("mute")).toContain("its reply was empty");
  stage.worker = hang;
  const timeUp = async () => {
    await stage.until("the worker", () => stage.requests("worker").at(-1)?.state === "open");
    stage.time.advance(20 * MINUTE);
  };
  expect(await reportOf("slow", timeUp)).toContain("timed out after 20 minutes");
});

test("a task that is stopped in the console asks its model no more", async (context) => {
  const { stage } = await startResearch(context, { worker: hang });
  await use(stage, "delegate_task", TIDES);
  const request = await stage.until("the worker", () => stage.requests("worker")[0]);
  const client = await openConsole(stage);
  await client.post("stop-job", { id: (await client.get("team")).jobs[0].id });
  stage.time.advance(MINUTE / 10);
  await stage.until("the request's end", () => request.state !== "open");
  await stage.waitForPost("Stopped.", { channel: await channelNamed(stage, "Tides") });
  expect(stage.requests("worker")).toHaveLength(1);
});

test("a task starts twice more after crashes, not counting a clean stop, and reports once", async (context) => {
  const { stage } = await startResearch(context, { child: true, worker: hang });
  await use(stage, "delegate_task", TIDES);
  for (const [index, how] of (["kill", "stop", "kill", "kill"] as const).entries()) {
    await stage.until(`start ${index + 1}`, () => stage.requests("worker").length === index + 1);
    await stage.restart(how);
  }
  await stage.waitForPost("Relayed.");
  await stage.waitForPost("The research failed", { channel: await channelNamed(stage, "Tides") });
  await stage.idle();

  expect(stage.requests("worker")).toHaveLength(4);
  expect(reports(stage).map(({ text }) => text)).toEqual([expect.stringContaining("crashed 3 times")]);
  expect(stage.discord.channels.filter(({ name }) => name === "Tides")).toHaveLength(1);
  expect(postsWith(stage, "The research failed", stage.discord.channel("Tides"))).toHaveLength(1);
}, 240_000);

test("after a kill a task goes on from its last step, and nothing is searched or asked twice", async (context) => {
  const { stage, web } = await startResearch(context, {
    child: true,
    worker: ({ toolResult }) => (toolResult ? hang() : call("web_search", { query: "spring tides" })),
  });
  await use(stage, "delegate_task", TIDES);
  await stage.until("the second request", () => stage.requests("worker").length === 2);
  await stage.kill();
  stage.worker = ({ toolResult }) => `Found: ${/new moon/.exec(toolResult ?? "")}`;
  await stage.start({ child: false });

  const thread = await channelNamed(stage, "Tides");
  await stage.waitForPost("Found: new moon", { channel: thread });
  await stage.waitForPost("Done. 1 search made", { channel: thread });
  await stage.idle();
  expect([web.queries(), stage.requests("worker").length, reports(stage).length]).toEqual([["spring tides"], 3, 1]);
});

test("a task that 0.2.0 left running is taken up after the upgrade", async (context) => {
  const stage = await createStage(context, { agent: () => "Relayed.", worker: () => "At new moon." });
  const path = stage.project.path("data/roundtable.db");
  copyFileSync(new URL("../../fixtures/format-2/roundtable.db", import.meta.url), path);
  using database = new DatabaseSync(path);
  database.exec(`update tasks set id = 'left', state = 'running', conversation = 'terminal:coordinator',
    task = json_set(task, '$.thread', 'terminal:coordinator')`);
  const { stdout } = await stage.run(["chat"]);
  expect(stdout).toMatch(/At new moon.*Relayed/s);
  expect(stage.requests("worker").map(({ text }) => text)).toEqual(["When are spring tides?"]);
});

test("the console shows nothing of research from another person's direct messages", async (context) => {
  const stage = await startStage(context, {
    agent: obedient(() => "Relayed."),
    config: ({ alice }) => ({ access: { admins: { users: [alice.id] } } }),
  });
  const { alice } = stage.discord;
  await stage.ask(order({ name: "delegate_task", args: TIDES }), "Relayed.", { as: alice, channel: alice.dm });
  await stage.idle();
  const client = await openConsole(stage);
  const views = await Promise.all([...[1, 2, 3].map((id) => client.get("turn", { id })), client.get("conversations")]);
  expect(stage.requests("worker")).toHaveLength(1);
  expect(JSON.stringify(views)).not.toMatch(/tides/i);
});

test("tasks that still wait when the allowance is spent are not started", async (context) => {
  const titles = Array.from({ length: 40 }, (_, index) => `t${index}`);
  const { stage } = await startResearch(context, {
    agent: obedient(({ text }) => (text.includes("Begin") ? delegating(titles) : "Relayed.")),
    worker: async () => {
      const nth = stage.requests("worker").length;
      await stage.until("the reports so far", () => reports(stage).length >= Math.min(nth - 3, 16));
      return "Found.";
    },
  });
  await stage.stop();
  const { stdout } = await stage.run(["chat"], { stdin: "Begin" });

  expect(reports(stage)).toHaveLength(16);
  expect(stage.requests("worker").length).toBeLessThan(25);
  expect(stdout).toContain("it was not started");
  expect(stdout.match(/The work stops here/g)).toHaveLength(1);
});

test("without the right to open threads, the report still reaches the agent", async (context) => {
  const { stage } = await startResearch(context, { discord: { lacks: ["CreatePublicThreads"] } });
  await use(stage, "delegate_task", TIDES);
  await stage.waitForPost("Relayed.");
  expect(reports(stage)[0].text).toContain("Nothing to report.");
});
