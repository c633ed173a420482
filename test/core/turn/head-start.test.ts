import { existsSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, type TestContext } from "vitest";
import { test } from "../../support/concurrent.ts";
import { type StageOptions, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";

const verdict = (level: string) => JSON.stringify({ thinking: { level, confidence: 0.9 } });

/** A bot that has seen its judge be slow three times. */
async function withSlowJudge(context: TestContext, { config, ...options }: StageOptions = {}) {
  const judge = () => ({ text: verdict("low"), delayMs: 220 });
  const stage = await startStage(context, { judge, config: { judge: { headStart: true }, ...config }, ...options });
  for (const text of ["one", "two", "three"]) await stage.ask(text, "Done.");
  await stage.idle();
  const requestsFor = (text: string) => stage.requests("agent").filter((request) => request.text.includes(text));

  /** Says something, and keeps the verdict back until the returned function gives it. */
  async function begin(text: string) {
    const { promise, resolve } = Promise.withResolvers<string>();
    const asked = stage.requests("judge").length;
    stage.judge = () => promise;
    const message = stage.discord.owner.say(stage.entry, text);
    await stage.until("the judge's request", () => stage.requests("judge").length > asked);
    await sleep(220);
    return async (level: string, expected = "Done.") => {
      resolve(verdict(level));
      await stage.waitForPost(expected, { after: message });
      await stage.idle();
      return requestsFor(text).map(({ effort }) => effort);
    };
  }
  const guessed = (text: string) => stage.until("the early request", () => requestsFor(text)[0]);
  return { stage, begin, guessed, requestsFor };
}

test("a right guess is the turn's only request, and its words and calls wait for the verdict", async (context) => {
  const { stage, begin, guessed } = await withSlowJudge(context);
  const write = { name: "write", args: { path: "a.txt", content: "x" } };
  stage.agent = ({ toolResult }) => (toolResult ? "Written." : { text: "Early words.", toolCalls: [write] });
  const rule = await begin("case-a");
  const request = await guessed("case-a");
  await stage.until("its answer", () => request.state === "answered");
  stage.time.advance(2000);
  await stage.heardAll();
  expect(stage.posts().filter(({ content }) => content.includes("Early"))).toEqual([]);
  expect(existsSync(stage.project.path("data/work/a.txt"))).toBe(false);

  expect(await rule("low", "Written.")).toEqual(["low", "low"]);
  expect(stage.requests("agent").at(-1)?.toolResult).toBeDefined();
  expect(stage.posts().filter(({ content }) => content.includes("Early"))).toHaveLength(1);
  expect(existsSync(stage.project.path("data/work/a.txt"))).toBe(true);
});

test("a wrong guess is cut off, forgotten and paid for, and the judge's level answers", async (context) => {
  const { stage, begin, guessed } = await withSlowJudge(context);
  stage.agent = ({ effort }) => (effort === "high" ? "Done." : { text: "Hasty words.", hang: true });
  const rule = await begin("case-a");
  const request = await guessed("case-a");
  expect(await rule("high")).toEqual(["low", "high"]);
  expect(request.state).toBe("aborted");
  expect(JSON.stringify([stage.requests("agent").at(-1)?.body, stage.discord.requests])).not.toContain("Hasty");
  // The eight calls that were answered reported 100 tokens each, and the cut-off one nothing.
  using db = new DatabaseSync(stage.project.path("data/roundtable.db"), { readOnly: true });
  const { calls, input } = db.prepare("select sum(calls) as calls, sum(input) as input from ledger").get();
  expect(calls).toBe(9);
  expect(input).toBeGreaterThan(1800);
});

test("a message that joins the turn before the verdict is in the request that answers", async (context) => {
  const { stage, begin, guessed, requestsFor } = await withSlowJudge(context);
  const rule = await begin("case-a");
  await guessed("case-a");
  stage.discord.owner.say(stage.entry, "and case-b");
  await stage.heardAll();
  expect(await rule("low")).toEqual(["low", "low"]);
  expect(requestsFor("case-b")).toEqual([requestsFor("case-a")[1]]);
});

test("Stop before the verdict cuts off the early request too", async (context) => {
  const { stage, begin, guessed } = await withSlowJudge(context);
  stage.agent = () => ({ hang: true });
  await begin("case-a");
  const request = await guessed("case-a");
  await talk(stage).command("/roundtable stop");
  await stage.idle();
  await stage.until("the request to be cut off", () => request.state === "aborted");
  expect(stage.requests("agent")).toHaveLength(4);
});

test("guessing stops after two misses, and resumes once the level holds again", async (context) => {
  const { begin, guessed } = await withSlowJudge(context);
  const turn = async (text: string, level: string, isGuessed: boolean) => {
    const rule = await begin(text);
    if (isGuessed) await guessed(text);
    return rule(level);
  };
  expect(await turn("case-a", "high", true)).toEqual(["low", "high"]);
  expect(await turn("case-b", "low", true)).toEqual(["high", "low"]);
  expect(await turn("case-c", "high", false)).toEqual(["high"]);
  for (const text of ["case-d", "case-e", "case-f", "case-g"]) await turn(text, "high", false);
  expect(await turn("case-h", "high", true)).toEqual(["high"]);
});

test.for<[string, StageOptions]>([
  ["it is switched off", { config: { judge: { headStart: false } } }],
  ["the provider takes one call at a time", { config: { limits: { modelCalls: 1 } } }],
  ["a miss would cost much", { agent: () => ({ text: "Done.", usage: { input: 1, output: 30_000 } }) }],
])("there is no head start when %s", async ([, options], context) => {
  const { begin } = await withSlowJudge(context, options);
  expect(await (await begin("case-a"))("high")).toEqual(["high"]);
});

test("a bare continuation keeps the level without the judge, unless there is none to keep", async (context) => {
  const stage = await startStage(context, { judge: () => verdict("high") });
  const used = async (text: string) => [(await talk(stage).say(text)).think, stage.requests("judge").length];
  expect(await used("continue")).toEqual(["high", 1]);
  stage.judge = () => verdict("low");
  expect(await used("Ok, go on please.")).toEqual(["high", 1]);
  expect(await used("go on to the shopping list")).toEqual(["low", 2]);
});
