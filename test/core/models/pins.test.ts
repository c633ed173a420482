import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";

test("a level after a model or a pattern pins it, and the agent's own level outranks that", async (context) => {
  const config = { model: "scripted/main:high", enabledModels: ["scripted/main", "scripted/s*:minimal", "*/third"] };
  const stage = await startStage(context, { config });
  const { command, say } = talk(stage);
  expect(await say("one")).toEqual({ model: "main", think: "high" });
  expect(await command("/model", { model: "scripted/second" })).toContain("the config pins minimal");
  expect(await command("/roundtable status")).toContain("think:minimal");
  expect(await say("two")).toEqual({ model: "second", think: "minimal" });
  await command("/effort", { level: "low" });
  expect(await say("three")).toEqual({ model: "second", think: "low" });
  await command("/model", { model: "scripted/third:medium" });
  expect(await say("four")).toEqual({ model: "third", think: "medium" });
  expect(stage.requests("judge")).toEqual([]);
});

test("an id with a colon stays an id, even one that ends in a level", async (context) => {
  const models = { small: "scripted/q:8b", odd: "scripted/q:high", both: "scripted/q:8b:medium" };
  const agents = Object.entries(models).map(([name, model]) => ({ name, displayName: name, prompt: "", model }));
  const stage = await createStage(context, { config: { agents } });
  const ids = ["main", "judge", "worker", "q:8b", "q:high"];
  stage.project.write("data/pi/models.json", stage.model.modelsJson(ids.map((id) => ({ id }))));
  await stage.start();
  for (const { name } of agents) await stage.ask("hello", "Done.", { channel: stage.discord.channel(name) });
  const used = stage.requests("agent").map(({ model, effort }) => `${model} ${effort}`);
  expect(used).toEqual(["q:8b low", "q:high low", "q:8b medium"]);
});
