import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { addToModelsJson } from "../../support/providers.ts";
import { createStage, type Stage, startStage } from "../../support/stage.ts";
import { talk, textOf } from "../../support/talk.ts";

const lastSent = (stage: Stage) => stage.requests("agent").at(-1);
const judging = (level: string, confidence: number) => () => JSON.stringify({ thinking: { level, confidence } });

test("/effort takes levels and their aliases, from a command or the picker, and the footer shows what was used", async (context) => {
  const stage = await startStage(context);
  const { command, say, during } = talk(stage);
  const { owner } = stage.discord;

  await command("/effort", { level: "MAX" });
  expect(await say("one")).toEqual({ model: "main", think: "xhigh" });
  await command("/effort", { level: "provider" });
  expect(await say("two")).toEqual({ model: "main", think: "default" });
  expect(stage.requests("judge")).toEqual([]);

  const [picker] = (await owner.run(stage.entry, "/effort")).replies;
  const offered = "auto off minimal low medium high xhigh min max default";
  expect(picker.buttons.flatMap((row) => row.map(({ label }) => label)).join(" ")).toBe(offered);
  await owner.press(picker, "auto");
  expect(await say("three")).toEqual({ model: "main", think: "low" });

  await command("/model", { model: "scripted/always-thinks" });
  for (const level of ["off", "default"]) {
    expect(await command("/effort", { level })).toMatch(
      /cannot turn thinking off.*auto, low, medium, high, xhigh, min, max/,
    );
  }
  expect(await command("/effort", { level: "turbo" })).toContain('has no level "turbo"');
  const suggested = await owner.autocomplete(stage.entry, "/effort", { level: "" });
  expect(suggested.map(({ value }) => value).join(" ")).toBe("auto low medium high xhigh min max");
  await during(() => owner.say(stage.entry, "four"));
  expect(lastSent(stage)).toMatchObject({ model: "always-thinks", effort: "low" });
});

test("a chosen level returns with its model after a restart, unless the switch names one or auto cleared it", async (context) => {
  const scout = { name: "scout", displayName: "Scout", prompt: "" };
  const stage = await startStage(context, { config: { agents: [scout] } });
  const channel = await stage.until("#scout", () => stage.discord.channels.find(({ name }) => name === "scout"));
  const { command, say } = talk(stage, channel);
  async function update(changes: object) {
    const call = { name: "agent_update", args: { name: "scout", ...changes } };
    stage.agent = ({ toolResult, text }) => (text.includes("retune") && !toolResult ? { toolCalls: [call] } : "Done.");
    await talk(stage).say("retune");
  }

  await command("/effort", { level: "minimal" });
  expect(await command("/model", { model: "scripted/always-thinks" })).toContain(
    "minimal, which this model runs as low",
  );
  await command("/model", { model: "scripted/second" });
  await command("/effort", { level: "high" });
  await stage.restart();
  expect(await command("/model", { model: "scripted/always-thinks" })).toContain("effort high");
  await command("/model", { model: "default" });
  expect(await say("back")).toEqual({ model: "main", think: "minimal" });
  expect(await talk(stage).say("the coordinator keeps its own")).toEqual({ model: "main", think: "low" });

  await update({ model: "scripted/second", thinking: "medium" });
  expect(await say("given with the switch")).toEqual({ model: "second", think: "medium" });
  await update({ thinking: "provider" });
  expect(await say("left to the provider")).toEqual({ model: "second", think: "default" });
  await update({ thinking: "default" });
  expect(await say("left to the judge")).toEqual({ model: "second", think: "low" });
  await update({ model: "scripted/always-thinks", thinking: "off" });
  expect(await say("fitted")).toEqual({ model: "always-thinks", think: "low" });
  await command("/effort", { level: "high" });
  expect(await command("/model", { model: "scripted/second" })).toContain("effort high");
});

test("an unsure judge leaves the level to the previous turn, or on a first turn to the config", async (context) => {
  const config = { thinking: "minimal", pi: { modelThinkingLevels: { "scripted/second": "xhigh" } } };
  const stage = await startStage(context, { config, judge: judging("high", 0.3) });
  const { command, say, startAfresh } = talk(stage);
  expect(await say("first")).toMatchObject({ think: "minimal" });
  stage.judge = judging("medium", 0.6);
  expect(await say("sure")).toMatchObject({ think: "medium" });
  stage.judge = judging("high", 0.59);
  await command("/model", { model: "scripted/second" });
  expect(await say("unsure")).toMatchObject({ think: "medium" });
  await startAfresh();
  expect(await say("first again")).toMatchObject({ think: "xhigh" });
});

test("/model and roundtable models offer what has a login and is enabled, and members may change nothing", async (context) => {
  const stage = await createStage(context, {
    config: ({ alice, bob }) => ({
      enabledModels: ["scripted/main", "scripted/second"],
      access: { admins: { users: [alice.id] }, members: { users: [bob.id] } },
    }),
  });
  const listed = await stage.run(["models", "--refresh"]);
  expect(listed.stdout.trim().split("\n").slice(1)).toEqual([
    expect.stringMatching(/^scripted\/main +off minimal low medium high xhigh +\$2 \/ \$10 +.*models\.json$/),
    expect.stringMatching(/^scripted\/second /),
  ]);
  expect(listed.stderr).toContain("PI_OFFLINE is set, so nothing was downloaded.");

  await stage.start();
  const { command } = talk(stage);
  const { owner, alice, bob } = stage.discord;
  const suggested = await owner.autocomplete(stage.entry, "/model", { model: "" });
  expect(suggested.map(({ value }) => value)).toEqual(["default", "scripted/main", "scripted/second"]);
  expect(await command("/model", { model: "scripted/third" })).toMatch(/outside enabledModels.*scripted\/main/);
  expect(await command("/model", { model: "anthropic/claude-haiku-4-5" })).toContain("has no login");
  expect(await command("/model", { model: "nonsense" })).toContain("is not a known model");

  for (const line of ["/model", "/effort", "/external-thinking on", "/roundtable usage"]) {
    expect(textOf(await bob.run(stage.entry, line))).toContain("You may not use");
  }
  for (const line of ["/fast", "/automodel status"]) {
    expect(textOf(await alice.run(stage.entry, line))).toContain("the owner only");
  }
  expect(textOf(await alice.run(stage.entry, "/model"))).toContain("runs on scripted/main (default)");
});

test("chat --effort holds for one run, and refuses what the model does not offer", async (context) => {
  const stage = await createStage(context);
  const { stdout } = await stage.run(["chat", "--effort", "max"], { stdin: "hello\n/roundtable why\n/effort auto\n" });
  expect(stdout).toContain("level xhigh (chosen by --effort)");
  expect(stdout).toContain("For now, --effort max overrules it.");
  await stage.run(["chat"], { stdin: "again\n" });
  expect(stage.requests("agent").map(({ effort }) => effort)).toEqual(["xhigh", "low"]);
  const refused = await stage.run(["chat", "--effort", "turbo"]);
  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("Choose one of: auto, off") });
});

test("/fast says what it costs or that it does not apply, shows where it applied, and warns at start-up", async (context) => {
  const stage = await createStage(context);
  const { baseUrl, apiKey } = stage.model;
  const models = [{ id: "gpt-5-local", api: "openai-completions", baseUrl }];
  addToModelsJson(stage, { openai: { baseUrl, apiKey, models } });
  await stage.start();
  const { command, say } = talk(stage);
  const warned = () => stage.bot.logs.some(({ msg }) => msg?.startsWith("fast mode is on for coordinator"));

  expect(await command("/fast")).toContain("does not apply to scripted/main");
  expect([await say("one"), warned()]).toEqual([{ model: "main", think: "low" }, false]);
  await command("/model", { model: "openai/gpt-5-local" });
  expect(await command("/fast", { state: "on" })).toContain("costs more");
  await stage.restart();
  expect([await say("two"), warned()]).toEqual([{ model: "gpt-5-local", think: "off", fast: true }, true]);
  expect(await command("/fast")).toContain("is off");
  await say("three");
  expect(stage.requests("agent").map(({ body }) => body.service_tier)).toEqual([undefined, "priority", undefined]);
});

test("display settings hide the footer and the effort in the working message", async (context) => {
  const release = Promise.withResolvers<string>();
  const config = { display: { footer: false, working: false } };
  const stage = await startStage(context, { config, agent: () => release.promise });
  expect((await stage.ask("take your time", "Working")).content).toMatch(/^Working…\n-# \d+ s so far$/);
  await talk(stage).during(() => release.resolve("Finished."));
  expect((await stage.waitForPost("Finished.")).content).toBe("Finished.");
});
