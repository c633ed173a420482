import { expect } from "vitest";
import { DAY } from "../../../src/lib/time.ts";
import { test } from "../../support/concurrent.ts";
import { privately } from "../../support/holds.ts";
import { createCrew, finish, inOrder, run, startCrew, task } from "../../support/projects.ts";
import { zoneAtMidday } from "../../support/time.ts";

const TEN_CENTS = { usage: { input: 0, output: 10_000 } };
const rounds = (length: number, more = {}) =>
  Array.from({ length }, (_, index) => ({ ...run(`echo ${index}`), ...more }));

test("work waits when its budget is spent, and one press of Add budget adds it once and goes on", async (context) => {
  const crew = await startCrew(context);
  crew.scripts.a = inOrder(...rounds(4, TEN_CENTS), finish());
  await crew.begin([task("a"), task("b", { after: ["a"] })], { budget_usd: 0.28 });
  const asking = await crew.button("Add budget ($0.28)");
  await crew.stage.restart();
  await crew.stage.idle();
  expect([crew.requests("a").length, crew.tagOf("a"), crew.reports(), crew.pings()]).toEqual([
    3,
    "Waiting",
    [],
    [asking],
  ]);

  const refusal = await privately(crew.stage, crew.discord.alice.press(asking, "Add budget ($0.28)"));
  expect(refusal.content).toContain("you may not");
  for (const _ of [1, 2]) await crew.owner.press(asking, "Add budget ($0.28)", { stale: true });
  await crew.reaches("b", "Done");
  await crew.stage.idle();
  expect(crew.status().content).toContain("$0.40 of $0.56");
  expect([asking.buttons, asking.content.includes("now $0.56")]).toEqual([[], true]);
  expect(await crew.command("/roundtable usage")).toMatch(/By project.*\nregatta .*\$0\.40/);
});

test("a plan that names no budget gets the config's", async (context) => {
  const crew = await startCrew(context, { config: { budget: { projectUsd: 0.15 } } });
  crew.scripts.a = inOrder(...rounds(9, TEN_CENTS));
  await crew.begin([task("a")]);
  await crew.button("Add budget ($0.15)");
  expect(crew.requests("a")).toHaveLength(2);
});

test("a model with no price is bounded by calls, and those that fail in an outage do not count", async (context) => {
  const crew = await createCrew(context, { config: { model: "scripted/free", thinking: "off" } });
  const { stage } = crew;
  stage.project.write(
    "data/pi/models.json",
    stage.model.modelsJson([
      { id: "free" },
      { id: "judge", cost: { input: 0.01, output: 0, cacheRead: 0, cacheWrite: 0 } },
    ]),
  );
  await stage.start();
  const script = inOrder(...rounds(30));
  crew.scripts.a = (request) =>
    crew.requests("a").length === 2 ? { error: { status: 503, message: "Down" } } : script(request);
  await crew.begin([task("a")], { budget_usd: 0.05 });
  const asking = await stage.time.hurry(crew.button("Add budget ($0.05)"));
  expect(asking.content).toContain("5 of 5 calls that have no price");
  expect(crew.requests("a")).toHaveLength(6);
});

test("the day's budget binds a project too, and its work goes on the next day by itself", async (context) => {
  const crew = await startCrew(context, { config: { budget: { dailyUsd: 0.15 }, timeZone: zoneAtMidday() } });
  crew.scripts.a = inOrder(...rounds(2, TEN_CENTS), finish());
  await crew.begin([task("a")]);
  await crew.stage.waitForPost("waits for the day's budget");
  await crew.stage.idle();
  expect(crew.requests("a")).toHaveLength(2);
  crew.stage.time.advance(DAY);
  await crew.reaches("a", "Done");
});

test("usage names a project only to those who can see where it began", async (context) => {
  const crew = await startCrew(context);
  const { discord, stage, owner } = crew;
  const thread = owner.openThread(stage.entry, "Staff", { private: true });
  await crew.begin([task("a")], {}, { channel: thread });
  await stage.waitForPost("1 of 1 done", { channel: thread });
  expect(await crew.command("/roundtable usage")).toContain("regatta");
  expect(await crew.command("/roundtable usage", {}, discord.alice)).toMatch(/By project.*\nprivate /);
});

test("with routing on, a task outlasts a judge that is down", async (context) => {
  const routing = { simple: { model: "scripted/second" }, complex: { model: "scripted/third" } };
  const crew = await startCrew(context, {
    config: { routing },
    judge: ({ text }) =>
      text.includes("Do part a") ? { error: { status: 503, message: "Overloaded" } } : '{"tier": "simple"}',
  });
  await crew.begin([task("a")]);
  await crew.reaches("a", "Done");
  expect(crew.requests("a")[0].model).toBe("main");
});
