import { existsSync, readFileSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { expect } from "vitest";
import { hasBubblewrap, NO_BUBBLEWRAP } from "../features/workspace/project.ts";
import { test } from "../support/concurrent.ts";
import { type Stage, startStage } from "../support/stage.ts";
import { AGENTS, channelNamed } from "../support/team.ts";
import { toolUser } from "../support/tool-user.ts";
import { inWorkspace, put } from "../support/workspace.ts";

function query(stage: Stage, sql: string, ...values: string[]) {
  using database = new DatabaseSync(stage.project.path("data/roundtable.db"), { timeout: 5000 });
  return database.prepare(sql).all(...values);
}

/** The researcher's channel gets the scope, and the entry channel stays ordinary. */
async function setUp(context, scope, config = {}) {
  const stage = await startStage(context, { config: { agents: AGENTS, ...config } });
  const channel = await channelNamed(stage, "researcher");
  await stage.idle();
  query(stage, "update conversations set scope = ? where id = 'discord:researcher'", JSON.stringify(scope));
  return { stage, scoped: { channel }, ...toolUser(stage) };
}

test.for(["virtual", "sandbox"])(
  "a scope's files, %s commands and undo stay in its own workspace",
  async (shell, context) => {
    context.skip(shell === "sandbox" && !hasBubblewrap, NO_BUBBLEWRAP);
    const { stage, scoped, use } = await setUp(context, { workspace: "own" }, { shell });
    const own = (name: string) => stage.project.path(`data/workspaces/own/${name}`);
    put(stage, "team.txt", "shared");
    await use("bash", { command: "echo left > /tmp/team" });
    await use("write", { path: "a.txt", content: "mine" }, scoped);
    const command = `cp a.txt b.txt; ls; cat /tmp/team ${stage.project.path("data/work/team.txt")}`;
    const seen = await use("bash", { command }, scoped);
    expect(seen).toContain("a.txt\nb.txt\n");
    expect(seen).not.toMatch(/shared|left/);
    expect([readFileSync(own("b.txt"), "utf8"), inWorkspace(stage, "a.txt")]).toEqual(["mine", undefined]);

    await stage.discord.owner.run(scoped.channel, "/roundtable undo");
    await stage.waitForPost("undid", scoped);
    expect([own("a.txt"), own("b.txt")].map(existsSync)).toEqual([true, false]);
  },
);

test("a scope's calls are booked to its account, with the judge's and its research", async (context) => {
  const { stage, scoped, turn, use } = await setUp(context, { account: "almanac" });
  await turn();
  await use("delegate_task", { title: "Tides", task: "Look." }, scoped);
  await stage.until("the report", () => stage.requests("agent").some(({ text }) => text.includes("<rt:report")));
  await stage.idle();
  const rows = query(stage, "select account, agent, purpose from ledger order by 1, 3").map(Object.values);
  expect(rows).toEqual([
    ["", "coordinator", "agent"],
    ["", "coordinator", "judge"],
    ["almanac", "researcher", "agent"],
    ["almanac", "researcher", "judge"],
    ["almanac", "researcher", "worker"],
  ]);
});

test("a host that a scope grants needs no card there, and still does elsewhere", async (context) => {
  context.skip(!hasBubblewrap, NO_BUBBLEWRAP);
  const { stage, scoped, use } = await setUp(context, { grants: { hosts: ["127.0.0.2"] } });
  const args = { command: "echo ran", hosts: ["127.0.0.2"] };
  expect(await use("bash", args, scoped)).toBe("ran");
  expect((await toolUser(stage).held("bash", args)).content).toContain("Let commands reach");
});
