import { expect, test } from "vitest";
import { readManual } from "../../../src/features/help/manual.ts";
import { discreet, resultOf } from "../../support/holds.ts";
import { startStage } from "../../support/stage.ts";

const manual = await readManual();

test.for([
  ["how do I give you a real shell?", 'shell: "sandbox"'],
  ["daily budget", "budget.dailyUsd"],
  ["undoing changes", "/roundtable undo"],
  ["commandSeconds", "limits.commandSeconds"],
  ["zzzz", "docs/security.md: Shell modes"],
])("the manual answers %j with %j", ([topic, expected]) => {
  const answer = manual.lookUp(topic, 6000);
  expect(answer).toContain(expected);
  expect(answer.length).toBeLessThanOrEqual(6000);
});

test("how to get a real shell comes first, so that a small window has it too", () => {
  expect(manual.lookUp("how do I give you a real shell?", 400)).toContain("install bubblewrap");
});

test("a member gets the manual and the allowed models, and the agent is told what their tier hides", async (context) => {
  const config = ({ alice }) => ({ access: { members: { users: [alice.id] } }, enabledModels: ["scripted/main"] });
  const stage = await startStage(context, { child: true, agent: discreet, config });
  const { alice } = stage.discord;
  const models = await resultOf(stage, { name: "model_list", args: {} }, alice);
  expect(models).toMatch(/scripted\/main \(default\): in \$2, out \$10;.*levels off .*high$/);
  expect(await resultOf(stage, { name: "manual", args: { topic: "sandbox" } }, alice)).toContain("sandbox.domains");
  expect(stage.requests("agent")[0].system).toMatch(/tier, member, hides .*bash/);
});
