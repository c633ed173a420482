import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import { z } from "zod";
import { test } from "../../support/concurrent.ts";
import { bash, cardSays, discreet, occupy, privately, raise, risky, runs, tell } from "../../support/holds.ts";
import { order } from "../../support/orders.ts";
import { startStage } from "../../support/stage.ts";

const members = ({ alice }) => ({ access: { members: { users: [alice.id] } } });

test("a slow turn shows its effort and tool, and Stop ends it with what is queued", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: members });
  const { owner, alice } = stage.discord;
  const working = await stage.time.hurry(
    stage.ask(order(bash("while :; do echo beat >> runs; sleep 0.1; done")), "▸ Running `while"),
  );
  expect(working.content).toContain("Working (low effort)…");
  await stage.until("the command", () => runs(stage).length);

  alice.say(stage.entry, "Queued");
  await stage.heardAll();
  expect((await privately(stage, alice.press(working, "Stop"))).content).toContain("only stop your own");
  await owner.press(working, "Stop");
  await stage.waitForPost(`Stopped by ${owner.name}`);
  await stage.until("the Working message to go", () => working.deleted);
  await stage.idle();
  const beats = runs(stage).length;

  await tell(stage, "Next");
  expect(runs(stage)).toHaveLength(beats);
  expect(JSON.stringify(stage.model.requests)).not.toContain("Queued");
});

test("/roundtable stop hangs up on the model, and a member stops only their own work", async (context) => {
  const stage = await startStage(context, { agent: discreet, config: members });
  const stop = async (person) => (await privately(stage, person.run(stage.entry, "/roundtable stop"))).content;
  await occupy(stage);
  expect(await stop(stage.discord.alice)).toBe("Nothing of yours is running here.");
  expect(await stop(stage.discord.owner)).toBe("Stopped.");
  await stage.until("the request to be dropped", () => stage.requests("agent")[0].state === "aborted");
});

test("compact summarises, and new starts afresh, cancels cards and keeps the transcript", async (context) => {
  const config = { pi: { compaction: { keepRecentTokens: 10 } } };
  const stage = await startStage(context, { agent: discreet, config });
  const { owner } = stage.discord;
  const dialogue = async () => JSON.stringify((await tell(stage, "What do you know?")).body.messages);
  await tell(stage, `The ship is the Aurora. ${"Details. ".repeat(100)}`);
  await tell(stage, `It sails on Monday. ${"Details. ".repeat(100)}`);

  stage.agent = () => "A summary about a ship.";
  await owner.run(stage.entry, "/roundtable compact");
  await stage.waitForPost("Compacted");
  stage.agent = discreet;
  await stage.restart();
  const compacted = await dialogue();
  expect(compacted).toContain("A summary about a ship.");
  expect(compacted).not.toContain("Aurora");

  const card = await raise(stage, [risky("a")]);
  await owner.run(stage.entry, "/roundtable new");
  await cardSays(stage, card, "Cancelled");
  expect(await dialogue()).not.toContain("ship");

  await stage.stop();
  using database = new DatabaseSync(stage.project.path("data/roundtable.db"), { readOnly: true });
  expect(JSON.stringify(database.prepare("select * from entries").all())).toContain("Aurora");
});

test("a turn that reaches the limit of tool rounds, or whose model falls silent, ends and says so", async (context) => {
  const stage = await startStage(context, {
    agent: () => ({ toolCalls: [{ name: "agent_list" }] }),
    config: { limits: { toolRounds: 3 } },
  });
  await stage.ask("Loop", "Stopped after 3 tool rounds");
  expect(stage.requests("agent").map(({ body }) => body.tool_choice)).toEqual([
    undefined,
    undefined,
    undefined,
    "none",
  ]);

  stage.configure({ pi: { retry: { enabled: false, provider: { timeoutMs: 1000 } } } });
  await stage.restart();
  stage.agent = () => ({ hang: true });
  await stage.ask("Think", /silent|said nothing|sent nothing/i);
});

test("a call that Stop overtakes while it is being checked does not start", async (context) => {
  const events: string[] = [];
  const launch = {
    name: "launch",
    description: "Launches.",
    parameters: z.object({}),
    hold: (_, { signal }) => {
      events.push("checked");
      return new Promise((resolve) => signal.addEventListener("abort", () => resolve(false)));
    },
    run: () => events.push("launched"),
  };
  const plugins = [{ name: "rockets", tools: [launch] }];
  const stage = await startStage(context, { agent: discreet, config: { plugins } });
  stage.discord.owner.say(stage.entry, order({ name: "launch" }));
  await stage.until("the check", () => events.length);
  await stage.discord.owner.run(stage.entry, "/roundtable stop");
  await stage.waitForPost("Stopped by");
  await stage.idle();
  expect(events).toEqual(["checked"]);
});
