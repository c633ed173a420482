import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { postgresDatabase } from "../../support/databases.ts";
import { raise, resultOf, tell } from "../../support/holds.ts";
import { call } from "../../support/orders.ts";
import { talk } from "../../support/talk.ts";
import { offeredIn } from "../../support/tool-user.ts";
import { awkward } from "../mcp/setup.ts";
import { approve, change, open, ref, set, starts, stored, untilInEffect } from "./support.ts";

test("a batch of changes shows old and new, costs one restart, and is undone and redone", async (context) => {
  const stage = await open(context, { config: { budget: { dailyUsd: 9 } } });
  const { command } = talk(stage);
  const card = await raise(stage, [set("timeZone", "Pacific/Auckland"), set("budget.projectUsd", "12")]);
  expect(card.content).toContain("Old: 5 (the default)\nNew: 12");
  expect(card.buttons.flat().map(({ label }) => label)).toEqual(["Approve", "Deny"]);
  expect(stored(stage)).toEqual({});

  await untilInEffect(stage, () => approve(stage, card));
  expect(starts(stage)).toBe(2);
  expect(stored(stage)).toEqual({ timeZone: "Pacific/Auckland", budget: { projectUsd: 12 } });
  expect(stage.requests("agent")).toHaveLength(2);
  const listed = await command("/roundtable settings");
  expect(listed).toContain("budget.projectUsd = 12 (settings.json)");
  expect(listed).toContain("budget.dailyUsd = 9 (roundtable.config.ts)");
  expect(listed).toContain("limits.toolRounds = 40 (default)");

  await untilInEffect(stage, () => command("/roundtable undo"));
  expect(stored(stage)).toEqual({});
  expect(stage.bot.base.config.budget.projectUsd).toBe(5);
  await untilInEffect(stage, () => command("/roundtable redo"));
  expect(stage.bot.base.config.timeZone).toBe("Pacific/Auckland");
});

test("a wrong value or a key that is not chat's is refused with its fix, before any card", async (context) => {
  const config = { budget: { dailyUsd: 9 }, repositories: { app: { url: "https://git.test/app.git" } } };
  const stage = await open(context, { config });
  stage.project.write("data/settings.json", '{ "sandbox": { "domains": ["a.test"] } }');
  const refusals = [
    [set("timeZone", "Mars/Olympus"), /Mars\/Olympus" is not a time zone/],
    [set("budget.dailyUsd", 50), /set in roundtable\.config\.ts/],
    [set("budget", { dailyUsd: 50 }), /set in roundtable\.config\.ts/],
    [set("repositories.app.apiUrl", "https://other.test"), /goes with repositories\.app\.url/],
    [set("budget.dalyUsd", 50), /Did you mean dailyUsd/],
    [set("projectUsd", 50), /Did you mean budget\.projectUsd/],
    [set("fallbackModels", ["scripted/secnod"]), /secnod is not a model/],
    [set("sandbox.domains", "b.test"), /expected a list.*It is now \["a\.test"\]/s],
    [set("sandbox", { env: ["DISCORD_TOKEN"] }), /sandbox\.env cannot be changed/],
    [set("mcp.x", '{"url": '), /not valid JSON/],
    [set("mcp.x", { url: `https://x.test/${ref("DISCORD_TOKEN")}` }), /the bot's own/],
    [set("mcp.x", { url: `https://x.test/${ref("A:-$")}{HOME}` }), /another reference/],
    [set("mcp.__proto__.trusted", true), /not a key/],
    ...["owner.id", "discord.token", "database.url", "dataDir", "workDir", "plugins", "shell", "pi.extensions"].map(
      (key) => [set(key, "x"), /cannot be changed by chat.*roundtable\.config\.ts/],
    ),
    [set("sandbox.domains"), /\["a\.test"\] \(settings\.json\)\nIt takes \[string\]/],
  ];
  for (const [made, told] of refusals) expect(await resultOf(stage, made)).toMatch(told);
  expect(stage.posts().filter(({ content }) => content.includes("Waiting"))).toEqual([]);
});

test("it is the owner's alone, whatever toolTiers says, and so is its undo", async (context) => {
  const stage = await open(context, {
    config: ({ alice }) => ({ access: { admins: { users: [alice.id] } }, toolTiers: { "settings_*": "member" } }),
  });
  const { alice } = stage.discord;
  expect(await resultOf(stage, set("steering", false), alice)).toContain("needs the owner tier");
  expect(offeredIn(stage.requests("agent")[0])).not.toContain("settings_update");
  await change(stage, set("steering", false));
  await alice.run(stage.entry, "/roundtable undo");
  await stage.waitForPost("Only the owner may change it");
  expect(stored(stage)).toEqual({ steering: false });
});

test("a turn that has read untrusted text is refused, at the go-ahead too", async (context) => {
  const stage = await open(context, { config: { mcp: { s: awkward() }, hold: ["mcp__s__*"] } });
  await stage.until("the server's tools", async () => (await tell(stage, "Hi")).tools.includes("mcp__s__pid"));
  const card = await raise(stage, [{ name: "mcp__s__pid", args: {} }, set("steering", false)]);
  const { agent } = stage;
  stage.agent = () => {
    stage.agent = agent;
    return call("settings_update", { key: "steering", value: false });
  };
  await approve(stage, card);
  const [afterGoAhead, afterNewCall] = stage.requests("agent").slice(-2);
  expect(afterGoAhead.text).toContain("has read untrusted text");
  expect(afterNewCall.toolResult).toContain("has read untrusted text");
  expect(stored(stage)).toEqual({});
});

test("a go-ahead changes nothing if the old value has changed, or the bot could not restart", async (context) => {
  const stage = await open(context);
  const stale = await raise(stage, [set("limits.toolRounds", 10)]);
  stage.project.write("data/settings.json", '{ "limits": { "toolRounds": 20 } }');
  expect(await approve(stage, stale)).toContain("has changed since");
  const card = await raise(stage, [set("limits.toolRounds", null)]);
  expect(card.content).toContain("Old: 20\nNew: 40 (the default)");
  stage.configure({ thinkng: "high" });
  expect(await approve(stage, card)).toMatch(/could not restart.*thinkng/s);
  await stage.idle();
  expect([stored(stage), starts(stage)]).toEqual([{ limits: { toolRounds: 20 } }, 1]);
});

test("the process restarts in place, a worker follows, and doctor names the source", async (context) => {
  const stage = await open(context, { child: true, config: { database: { url: await postgresDatabase(context) } } });
  const worker = stage.spawn(["worker"]);
  await stage.until("the worker", () => worker.ready);
  await change(stage, set("display.footer", false));
  await stage.until("both to be ready again", () => starts(stage) === 2 && starts({ bot: worker }) === 2);
  expect((await stage.ask("Hello", "Heard")).content).not.toContain("think:");
  expect((await stage.run(["doctor"])).stdout).toContain("display.footer = false (settings.json)");
  expect(starts(stage)).toBe(2);
});

test("the owner raises a budget that is spent by a command, which calls no model", async (context) => {
  const stage = await open(context, { config: ({ alice }) => ({ access: { admins: { users: [alice.id] } } }) });
  const { command } = talk(stage);
  await untilInEffect(stage, () => command("/roundtable budget", { limit: "0" }));
  await stage.ask("Hello", "Raise budget.dailyUsd with /roundtable budget");
  expect(await command("/roundtable budget", { limit: "plenty" })).toContain("budget.dailyUsd");
  await stage.discord.alice.run(stage.entry, "/roundtable budget", { limit: "99" });
  expect(stored(stage)).toEqual({ budget: { dailyUsd: 0 } });
  await untilInEffect(stage, () => command("/roundtable budget", { limit: "$40" }));
  expect([stored(stage), stage.model.requests]).toEqual([{ budget: { dailyUsd: 40 } }, []]);
  await tell(stage, "Hello again");
});
