import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

test("in an 8k window the first request is small, and files and results come in portions that say how to read on", async (context) => {
  const stage = await createStage(context);
  stage.project.write(
    "data/pi/models.json",
    stage.model.modelsJson([{ id: "main", contextWindow: 8192 }, { id: "judge" }]),
  );
  const log = "the wind was fair all day long\n".repeat(1000);
  stage.project.write("data/work/log.txt", log);
  await stage.start();
  const { turn, use } = toolUser(stage);
  expect(JSON.stringify((await turn("")).body).length).toBeLessThanOrEqual(5000);
  expect(await use("read", { path: "log.txt", offset: 0, limit: null })).toMatch(
    /^(the wind.*\n){100,200}\[Lines 1-.*Read on/,
  );

  const files = [{ name: "log.txt", data: log, contentType: "text/plain" }];
  const [, id, offset] = /"id": "(\d+)", "offset": (\d+)/.exec((await turn("", { files })).text);
  expect(Number(offset)).toBeLessThan(7000);
  expect(await use("attachment_read", { id, offset: Number(offset) })).toMatch(/Cut at character 1\d{4} of 31000/);
  expect(
    await use("schedule_create", { title: "Kettle", prompt: "Nudge.", in_minutes: 0, at: "", cron: "0 9 * * *" }),
  ).toContain("created");
});

test("a wait that the provider asks for is shown, and a reminder gets through a model that says nothing", async (context) => {
  const stage = await startStage(context);
  const remind = { name: "schedule_create", args: { title: "Kettle", prompt: "Nudge.", in_minutes: 0.001 } };
  const replies = [
    { error: { status: 429, message: "Slow down", headers: { "retry-after": "3" } } },
    { toolCalls: [remind] },
    "It is set.",
  ];
  stage.agent = () => replies.shift() ?? "[silent]";
  await stage.ask("Remind me", "is at its rate limit. Trying again in 3 s.");
  await stage.waitForPost("Reminder: Kettle");
});

test("a removed memory leaves the context, with the search that found it", async (context) => {
  const stage = await startStage(context);
  const { turn, use } = toolUser(stage);
  const channel = stage.discord.owner.dm;
  await use("memory_add", { kind: "core", text: "Keeps bees" }, { channel });
  await use("memory_add", { kind: "note", text: "Moors at Ouessant" }, { channel });
  await use("memory_search", { query: "moors" });
  expect(everythingIn(await turn(""))).toMatch(/Keeps bees.*Ouessant/);
  await use("memory_remove", { id: 2 }, { channel });
  const after = everythingIn(await turn(""));
  expect([after.includes("Keeps bees"), after.includes("Ouessant")]).toEqual([true, false]);
});
