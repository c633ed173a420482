import { existsSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const LOGBOOK = "---\nname: logbook\ndescription: Use when writing the log\n---\nNote the barometer.\n";
const config = {
  agents: [{ name: "editor", displayName: "Editor", prompt: "You edit prose." }],
  access: { members: { everyone: true } },
};

test("an agent carries the skills that it is given or writes, and loads their bodies on demand", async (context) => {
  const stage = await startStage(context, { config });
  const { turn, use } = toolUser(stage);
  const channel = await stage.until("#editor", () => stage.discord.channels.find(({ name }) => name === "editor"));
  const asMember = { channel, as: stage.discord.alice };
  stage.project.write("data/skills/logbook/SKILL.md", LOGBOOK);
  stage.project.write("data/skills/logbook/forms/day.md", "Wind, sea, sky");
  expect((await turn("", asMember)).system).not.toContain("logbook");
  expect(await use("skill_read", { name: "logbook" }, asMember)).toContain("You do not carry");

  await use("agent_update", { name: "editor", skills: ["logbook"] });
  const request = await turn("", asMember);
  expect(request.system).toContain("logbook: Use when writing the log");
  expect(everythingIn(request)).not.toContain("barometer");
  expect(request.tools).not.toContain("skill_write");
  const folder = stage.project.path("data/skills/logbook");
  expect((await use("skill_read", { name: "logbook" }, asMember)).split("\n")).toEqual([
    expect.stringContaining(folder),
    "Note the barometer.",
  ]);
  expect(await use("bash", { command: `cat ${folder}/forms/day.md` }, { channel })).toBe("Wind, sea, sky");
  expect(await use("bash", { command: `cat ${folder}/forms/day.md` })).toContain("No such file");
  expect(await use("skill_read", { name: "logbook", file: "forms/day.md" }, asMember)).toBe("Wind, sea, sky");
  expect(await use("skill_read", { name: "logbook", file: "../../../.env" }, asMember)).toContain("outside");

  await use("skill_write", { name: "commas", description: "When: listing", body: "Use the last one." }, { channel });
  await stage.waitForPost("wrote the skill commas", { channel });
  await use("skill_delete", { name: "logbook" });
  const { system } = await turn("", asMember);
  expect(system).toContain("commas: When: listing");
  expect(system).not.toContain("logbook");
  expect(existsSync(stage.project.path("data/skills/logbook"))).toBe(false);
});

test("a skill that cannot be loaded is named in the log, in the list, to the agent and by doctor", async (context) => {
  const stage = await createStage(context, { config });
  const problem = "skills/knots/SKILL.md cannot be loaded: description is required";
  stage.project.write("data/skills/logbook/SKILL.md", LOGBOOK);
  stage.project.write("data/skills/knots/SKILL.md", "Tie a bowline.");
  await stage.start();
  expect(stage.bot.output).toContain(problem);
  expect(await toolUser(stage).use("agent_update", { name: "editor", skills: ["knots"] })).toContain(problem);

  const { replies } = await stage.discord.owner.run(stage.entry, "/roundtable skills");
  const list = await stage.until("the list", () => replies[0]?.content);
  expect(list).toContain(problem);
  expect(list).toContain("logbook, carried by nobody");
  expect((await stage.run(["doctor"])).stdout).toContain(problem);
});

test("a long body comes in pages", async (context) => {
  const stage = await startStage(context);
  const { use } = toolUser(stage);
  stage.project.write("data/skills/logbook/SKILL.md", `${LOGBOOK}${"Check the bilge.\n".repeat(2500)}Sign it.`);
  const [, offset] = /Read on with offset (\d+)/.exec(await use("skill_read", { name: "logbook" }));
  expect(await use("skill_read", { name: "logbook", offset: Number(offset) })).toMatch(/Sign it\.$/);
});

test("after a compaction in mid-turn, the agent still has the request and knows which skill it had loaded", async (context) => {
  const read = (day: number) => ({ name: "read", args: { path: `day${day}.txt` } });
  const steps = [{ name: "skill_read", args: { name: "logbook" } }, ...[0, 1, 2, 3].map(read)];
  const stage = await startStage(context, {
    agent: ({ tools }) => {
      if (tools.length === 0) return "A weak summary.";
      return steps.length > 0 ? { toolCalls: [steps.shift()] } : "Noted.";
    },
    config: { pi: { compaction: { reserveTokens: 118_000, keepRecentTokens: 1000 } } },
  });
  stage.project.write("data/skills/logbook/SKILL.md", LOGBOOK);
  for (const day of [0, 1, 2, 3]) stage.project.write(`data/work/day${day}.txt`, "calm sea\n".repeat(1500));
  await stage.ask("Write up the PETREL log", "Noted.");
  const seen = everythingIn(stage.requests("agent").at(-1));
  expect(seen).not.toContain("barometer");
  expect(seen).toMatch(/Write up the PETREL log.*The skill logbook was loaded/);
});
