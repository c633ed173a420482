import { expect } from "vitest";
import type { Message } from "../../../src/testing/index.ts";
import { test } from "../../support/concurrent.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";

const routing = { simple: { model: "scripted/second" }, complex: { model: "scripted/third", thinking: "xhigh" } };
const classing = (tier: string) => () => JSON.stringify({ tier, thinking: { level: "low", confidence: 0.9 } });
const labelsOf = ({ buttons }: Message) => buttons.flat().map(({ label }) => label);
const CARD = "Choose a model for this task";
const CONTINUE = "Continue on the current model";

test("only a conversation's first message is classed, and never for an agent with its own model", async (context) => {
  const stage = await startStage(context, { config: { routing }, judge: classing("complex") });
  const { command, say, startAfresh } = talk(stage);
  expect(await say("design a harbour")).toEqual({ model: "third", think: "xhigh" });
  expect(stage.requests("judge").map(({ system }) => system)).toEqual([expect.stringContaining("ambiguity")]);
  expect(await command("/model")).toContain("(the complex tier), with effort auto: the complex tier sets xhigh");

  stage.judge = classing("standard");
  await stage.restart();
  expect(await say("thanks")).toEqual({ model: "third", think: "xhigh" });
  expect(stage.requests("judge")).toHaveLength(1);
  const thread = stage.discord.owner.openThread(stage.entry, "aside");
  expect(await talk(stage, thread).say("a middling job")).toEqual({ model: "second", think: "low" });
  await command("/effort", { level: "medium" });
  expect(await say("the agent's level outranks the tier's")).toEqual({ model: "third", think: "medium" });

  await startAfresh();
  expect(await command("/model")).toContain("scripted/main (default)");
  expect(await say("a middling job")).toEqual({ model: "second", think: "medium" });
  await command("/model", { model: "scripted/main" });
  await startAfresh();
  const asked = stage.requests("judge").length;
  expect(await say("a middling job")).toEqual({ model: "main", think: "medium" });
  expect(stage.requests("judge")).toHaveLength(asked);
});

test("a task that cannot be routed waits on a card, across a restart, and the choice is not saved", async (context) => {
  const config = { routing: { ...routing, standard: { model: "scripted/main" }, complex: { model: "scripted/gone" } } };
  const stage = await startStage(context, { config, judge: classing("complex") });
  const { command, say, during, startAfresh } = talk(stage);
  const { owner } = stage.discord;
  const raiseCard = (text: string) => during(() => stage.ask(text, CARD));

  const card = await raiseCard("design a harbour");
  expect(labelsOf(card)).toEqual(["Stop", "standard (adjacent): scripted/main", "simple: scripted/second", CONTINUE]);
  await stage.restart();
  expect(stage.requests("agent")).toEqual([]);
  await during(() => owner.press(card, "simple: scripted/second"));
  expect(stage.requests("agent")).toMatchObject([{ model: "second", text: expect.stringContaining("a harbour") }]);
  const why = await command("/roundtable why");
  expect(why).toMatch(/scripted\/gone cannot run[\s\S]*ran on scripted\/second/);
  expect(why).not.toContain("No answer");
  expect(await command("/automodel status")).toContain(
    "complex: scripted/gone, level auto (from the config), which cannot run",
  );

  await startAfresh();
  stage.judge = () => "no idea";
  await owner.press(await raiseCard("never mind this"), "Stop");
  const second = await raiseCard("carry on with this");
  await during(() => owner.press(second, CONTINUE));
  expect(stage.requests("agent").slice(1)).toMatchObject([
    { model: "main", text: expect.not.stringContaining("never") },
  ]);

  await stage.restart();
  await startAfresh();
  const overtaken = await raiseCard("left waiting");
  stage.judge = classing("simple");
  await say("a later message");
  await during(() => owner.press(overtaken, CONTINUE));
  expect(stage.requests("agent").at(-1)).toMatchObject({
    model: "second",
    text: expect.stringContaining("left waiting"),
  });
});

test("with nobody to ask, a task that cannot be classed stops and says so", async (context) => {
  const stage = await createStage(context, { config: { routing }, judge: () => "no idea" });
  const { stdout } = await stage.run(["chat"], { stdin: "design a harbour\n" });
  expect(stdout).toMatch(/Stopped: the judge could not class it.*nobody to ask/);
  expect(stage.requests("agent")).toEqual([]);
});

test("/automodel outranks the config, says where each value comes from, and may choose any judge", async (context) => {
  const enabledModels = ["scripted/main", "scripted/second"];
  const stage = await startStage(context, { config: { enabledModels }, judge: classing("complex") });
  const { command, say, startAfresh } = talk(stage);
  const suggested = async (line: string, options: Record<string, string>) =>
    (await stage.discord.owner.autocomplete(stage.entry, line, options)).map(({ value }) => value);

  expect(await command("/automodel on")).toContain("The tiers are not set up.");
  expect(await command("/automodel tier", { tier: "simple", thinking: "low" })).toContain("has no model yet");
  expect(await suggested("/automodel setup", { simple: "sec" })).toEqual(["scripted/second"]);
  expect(await command("/automodel setup", { simple: "scripted/third" })).toContain("outside enabledModels");
  await command("/automodel setup", { simple: "scripted/main", complex: "scripted/second" });

  stage.configure({ enabledModels, routing });
  await stage.restart();
  expect(await say("hard")).toEqual({ model: "second", think: "low" });
  expect((await command("/automodel tier", { tier: "complex", model: "default" })).split("\n")).toEqual([
    "Model tiers are on (set in chat).",
    "- simple: scripted/main, level auto (set in chat)",
    "- complex: scripted/third, level xhigh (from the config)",
    "- classifier: scripted/judge, level lowest (from the config)",
  ]);
  await command("/automodel tier", { tier: "complex", thinking: "high" });
  expect(await say("go on")).toEqual({ model: "third", think: "high" });
  await command("/automodel off");
  expect(await say("and the next")).toEqual({ model: "main", think: "low" });

  await command("/automodel on");
  expect(await suggested("/automodel classifier", { model: "work" })).toEqual(["scripted/worker"]);
  await command("/automodel classifier", { model: "scripted/worker", thinking: "minimal" });
  stage.worker = classing("simple");
  await startAfresh();
  expect(await say("easy")).toEqual({ model: "main", think: "low" });
  expect(stage.requests("worker")).toMatchObject([{ effort: "minimal" }]);
  expect(await command("/automodel classifier", { model: "default" })).toContain("scripted/judge, level lowest (from");
});

test("bare /automodel opens a menu whose pickers change a tier's model and level", async (context) => {
  const stage = await createStage(context, { config: { routing } });
  // The terminal numbers buttons as it shows them: 9 in the menu, and then the picker's.
  const level = await stage.run(["chat"], { stdin: "/automodel\n/2\n/14\n" });
  expect(level.stdout).toContain("/1 simple: model   /2 simple: level");
  expect(level.stdout).toContain("simple: scripted/second, level medium (set in chat)");
  stage.configure({ routing, enabledModels: ["scripted/main"] });
  const model = await stage.run(["chat"], { stdin: "/automodel\n/1\n/11\n" });
  expect(model.stdout).toContain("simple: scripted/main, level medium (set in chat)");
});

test("each pick leads back to the menu, and tiers that only chat has set say so", async (context) => {
  const stage = await createStage(context, { config: { enabledModels: ["scripted/main"] } });
  // Each menu takes 9 numbers and each picker 3, of which the model is the second.
  const { stdout } = await stage.run(["chat"], { stdin: "/automodel\n/1\n/11\n/17\n/23\n" });
  expect(stdout).toContain("complex: scripted/main, level auto (set in chat)");
  expect(stdout).toContain("Model tiers are on (set in chat).");
});
