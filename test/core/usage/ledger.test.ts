import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { addProviders, addToModelsJson } from "../../support/providers.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";
import { zoneAtMidday } from "../../support/time.ts";

/** The figures on one line of the usage report: calls, tokens in, tokens out, cache hits and cost. */
async function usageOf(stage: Stage, name: string) {
  const lines = (await talk(stage).command("/roundtable usage")).split("\n").map((line) => line.split(/ {2,}/));
  return lines.find(([first]) => first === name)?.slice(1, 6);
}

/** At the scripted models' price, a reply that costs this much. */
const costing = (usd: number) => () => ({ text: "Done.", usage: { input: 0, output: usd * 100_000 } });
const warnings = (stage: Stage) => stage.posts(stage.discord.owner.dm).filter(({ content }) => content.includes("80%"));

test("the ledger counts agents, the judge, workers, compaction and failures, and the command line shows it", async (context) => {
  const stage = await createStage(context, { config: { pi: { compaction: { keepRecentTokens: 1 } } } });
  expect((await stage.run(["usage"])).stdout).toBe("No model calls yet.\n");
  await stage.start();
  const { command, say, during } = talk(stage);

  stage.agent = () => ({ text: "Done.", usage: { input: 10_000, output: 1000, cached: 5000 } });
  await say("one");
  stage.agent = () => ({ error: { status: 400, message: "malformed" } });
  await say("two", "did not answer");
  expect(await usageOf(stage, "agent")).toEqual(["2", "10,000", "1,000", "50%", "$0.02"]);
  expect(await usageOf(stage, "judge")).toEqual(["2", "200", "40", "0%", "$0.0008"]);

  const delegate = { name: "delegate_task", args: { title: "Tides", task: "Find the tides." } };
  stage.agent = ({ text, toolResult }) => {
    if (text.includes("Nothing to report")) return "Reported.";
    return text.includes("research") && !toolResult ? { toolCalls: [delegate] } : "Done.";
  };
  await stage.ask("research", "Reported.");
  expect(await usageOf(stage, "worker")).toEqual(["1", "100", "20", "0%", "$0.0004"]);

  stage.agent = () => "A summary.";
  const before = stage.model.requests.length;
  await during(() => command("/roundtable compact"));
  await stage.waitForPost("Compacted");
  expect((await usageOf(stage, "compaction"))?.[0]).toBe(String(stage.model.requests.length - before));
  expect((await usageOf(stage, "coordinator"))?.[0]).toBe(String(stage.model.requests.length));
  expect(await command("/roundtable usage")).toContain((await stage.run(["usage"])).stdout.trim());
});

test("priority is priced once whether or not the provider mentions it, and a stopped turn counts what it used", async (context) => {
  const stage = await createStage(context);
  const providers = await addProviders(context, stage);
  await stage.start();
  const { command, say, during } = talk(stage);
  const usage = { input: 10_000, output: 1000 };
  async function costOn(model: string, serviceTier?: string) {
    providers.script = () => ({ text: "Done.", usage, serviceTier });
    await command("/model", { model });
    await say("hello");
    return /\*\*Cost:\*\* (\S+)/.exec(await command("/roundtable why"))?.[1];
  }

  await command("/effort", { level: "low" });
  expect(await costOn("openai/gpt-6-sol")).toBe("$0.03");
  await command("/fast");
  expect(await costOn("openai/gpt-6-sol", "priority")).toBe("$0.06");
  expect(await costOn("openai/gpt-6-sol")).toBe("$0.06");
  expect(await costOn("openai/gpt-5.5", "priority")).toBe("$0.20");
  expect(await costOn("anthropic/claude-sonnet-5-5")).toBe("$0.03");

  providers.script = () => ({ text: "Half an answer", usage, hang: true });
  await stage.ask("go on", "Half an answer");
  await during(() => command("/roundtable stop"));
  expect(await usageOf(stage, "agent")).toEqual(["6", "60,000", "6,000", "0%", "$0.41"]);
});

test("a refresh of the prompt cache is counted under its own purpose, at the price that it was sent at", async (context) => {
  const stage = await createStage(context, {
    config: { model: "openai/gpt-6-sol", pi: { cacheWarming: "idle", cacheRetention: "short" } },
  });
  // Pi refreshes a cache ten seconds before it expires, and only where a miss would be dear.
  const cost = { input: 1000, output: 1, cacheRead: 1, cacheWrite: 0 };
  const modelOverrides = { "gpt-6-sol": { promptCache: { short: 11 }, cost } };
  const providers = await addProviders(context, stage, { openai: { modelOverrides } });
  providers.script = () => ({ text: "Done.", usage: { input: 1000, output: 0 }, hang: providers.bodies.length > 2 });
  await stage.start();
  const { command, say } = talk(stage);
  await command("/fast");
  await say("hello");
  await stage.until("a second refresh, which is never answered", () => providers.bodies.length === 3);
  expect(providers.bodies[1].service_tier).toBe("priority");
  expect(await usageOf(stage, "cache")).toEqual(["2", "1,000", "0", "0%", "$2.00"]);
});

test("the owner is warned once, calls stop at the cap even within a turn, and the day ends in timeZone", async (context) => {
  const config = { budget: { dailyUsd: 1 }, timeZone: "Asia/Tokyo" };
  const stage = await startStage(context, {
    startsAt: Date.parse("2031-03-04T14:00:00Z"),
    config,
    agent: costing(0.41),
  });
  const { command, say } = talk(stage);
  await say("one");
  expect(warnings(stage)).toEqual([]);
  await say("two");
  await stage.until("the warning", () => warnings(stage).length > 0);

  stage.agent = () => ({ ...costing(0.41)(), toolCalls: [{ name: "agent_list" }] });
  await say("three", /budget is spent: \$1\.23 of \$1\.00[\s\S]*budget\.dailyUsd.*Asia\/Tokyo/);
  expect(stage.requests("agent")).toHaveLength(3);
  await stage.restart();
  const calls = stage.model.requests.length;
  await say("four", "budget.dailyUsd");
  await say("five", "budget.dailyUsd");
  expect(await command("/roundtable why")).toMatch(/No answer.*budget is spent[\s\S]*Raise budget\.dailyUsd/);
  expect([stage.model.requests.length, warnings(stage).length]).toEqual([calls, 1]);

  stage.agent = costing(0.01);
  stage.time.advanceTo("2031-03-04T15:00:01Z");
  await say("a new day in Tokyo");
  expect(await usageOf(stage, "2031-03-05")).toMatchObject({ 0: "2", 4: "$0.01" });
});

test("one agent's cap leaves the others alone, and a free model counts against dailyCalls only", async (context) => {
  const agents = [{ name: "scout", displayName: "Scout", prompt: "" }];
  const budget = { agentDailyUsd: 0.5, dailyCalls: 7 };
  const stage = await createStage(context, {
    config: { agents, budget, timeZone: zoneAtMidday(), judge: { model: "free/judge" } },
  });
  addToModelsJson(stage, JSON.parse(stage.model.modelsJson([{ id: "local" }, { id: "judge" }], "free")).providers);
  stage.agent = costing(0.6);
  stage.judge = () => JSON.stringify({ tier: "simple", thinking: { level: "low", confidence: 0.9 } });
  await stage.start();
  const { command, say, startAfresh } = talk(stage);
  await say("one");
  await say("two", /for coordinator[\s\S]*budget\.agentDailyUsd/);
  const scout = await stage.until("#scout", () => stage.discord.channels.find(({ name }) => name === "scout"));
  await talk(stage, scout).say("still here");

  await command("/automodel setup", { simple: "free/local", complex: "scripted/second" });
  await startAfresh();
  expect(await say("routed to a free model")).toEqual({ model: "local", think: "low" });
  await say("the last call goes to the judge", /7 of 7 model calls[\s\S]*budget\.dailyCalls/);
  expect(stage.model.requests).toHaveLength(7);
});

test("a budget's warning that the terminal has shown still reaches the owner in Discord, once", async (context) => {
  const config = { budget: { dailyUsd: 1 }, timeZone: zoneAtMidday() };
  const stage = await createStage(context, { config, agent: costing(0.85) });
  expect((await stage.run(["chat"], { stdin: "hello\n" })).stdout).toContain("80%");
  stage.agent = costing(0.01);
  await stage.start();
  await stage.ask("one", "Done.");
  await stage.ask("two", "Done.");
  await stage.idle();
  expect(warnings(stage)).toHaveLength(1);
});
