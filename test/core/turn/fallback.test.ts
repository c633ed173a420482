import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { bash, discreet, raise, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";

const failing = (status: number, message: string) => ({ error: { status, message } });
const pi = { retry: { maxRetries: 1, baseDelayMs: 1 } };

test("a turn goes on down the fallbacks without repeating a tool, and the first model is tried again later", async (context) => {
  const fallbackModels = ["scripted/unknown", "scripted/second", "scripted/always-thinks"];
  const stage = await startStage(context, { config: { fallbackModels, pi } });
  const { command, say } = talk(stage);
  const asked = () => stage.model.requests.splice(0).map(({ model }) => model);
  stage.agent = ({ model, toolResult }) => {
    if (model === "always-thinks") return "Carried on.";
    if (model === "second") return failing(429, "insufficient_quota");
    const log = { name: "bash", args: { command: "echo ran >> runs.txt" } };
    return toolResult === undefined ? { toolCalls: [log] } : failing(503, "overloaded");
  };
  await command("/effort", { level: "minimal" });

  expect(await say("log a run")).toEqual({ model: "always-thinks", think: "low", fallback: true });
  expect(asked()).toEqual(["main", "main", "main", "second", "always-thinks"]);
  expect(readFileSync(stage.project.path("data/work/runs.txt"), "utf8")).toBe("ran\n");
  expect(await command("/roundtable why")).toMatch(/fallbackModels, since scripted\/main failed.*fitted from minimal/);

  stage.agent = () => "Well again.";
  await say("straight to the fallback");
  expect(asked()).toEqual(["always-thinks"]);
  stage.time.advance(61_000);
  expect(await say("later")).toEqual({ model: "main", think: "minimal" });
});

test("a bad request is not taken to a fallback, and when all are down the last one's error is shown", async (context) => {
  const config = { fallbackModels: ["scripted/second"], pi };
  const stage = await startStage(context, { config, agent: () => failing(400, "malformed") });
  const { say } = talk(stage);
  await say("one", "scripted/main did not answer");
  expect(stage.requests("agent")).toHaveLength(1);
  stage.agent = () => failing(429, "rate limit reached");
  await say("two", /scripted\/second did not answer.*rate limit/);
  stage.agent = () => "Well again.";
  expect(await say("three")).toEqual({ model: "main", think: "low" });
});

test("a call that was refused is not run unseen when a fallback is offered its tool", async (context) => {
  const stage = await startStage(context, { config: { fallbackModels: ["scripted/second"], pi }, agent: discreet });
  const allow = (...tools: string[]) => ({ name: "agent_update", args: { name: "coordinator", tools } });
  await tell(stage, order(allow("agent_*")));
  stage.agent = (request) =>
    request.model === "main" && request.toolResult ? failing(503, "overloaded") : discreet(request);
  const last = await tell(stage, order(allow("agent_*", "bash"), bash("echo a >> runs")));
  expect(last).toMatchObject({
    model: "second",
    toolResult: expect.stringContaining("Refused: bash is one of your tools only from your next turn"),
  });
  expect(runs(stage)).toEqual([]);
});

test("a result that the provider objects to fails one turn, and the agent still knows of its call", async (context) => {
  const stage = await startStage(context, {
    agent: (request) => (JSON.stringify(request.body).includes("forbidden") ? failing(400, "No") : discreet(request)),
  });
  const print = "printf forb; echo idden";
  await stage.ask(order(bash(print)), "did not answer");
  await stage.ask("Hello", /Heard|did not answer/);
  const lastResult = () =>
    stage
      .requests("agent")
      .at(-1)
      ?.body.messages.findLast(({ role }) => role === "tool")?.content;
  expect(lastResult()).toContain("was removed");

  const card = await raise(stage, [bash(`rm -f x; ${print}`)]);
  await stage.discord.owner.press(card, "Approve");
  await stage.waitForPost("did not answer", { after: card });
  const { body } = await tell(stage, "Hello");
  expect(JSON.stringify(body.messages)).toMatch(/Held for a go-ahead.*calls that it approved/s);
});
