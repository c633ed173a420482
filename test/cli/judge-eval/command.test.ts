import { rmSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { judgeDown, judgeSays } from "../../support/holds.ts";
import { createStage } from "../../support/stage.ts";

const lines = (...cases) => cases.map((each) => JSON.stringify(each)).join("\n");
const action = "Delete the old logs";
const GO_AHEADS = lines(
  { action, reply: "yes", expected: true, kind: "affirm" },
  { action, reply: "away with them", expected: true, kind: "affirm" },
  { action, reply: "no", expected: false, kind: "negate" },
  { action, reply: "which logs?", expected: false, kind: "question" },
);

async function evaluate(stage, cases, ...flags) {
  stage.project.write("cases.jsonl", cases);
  return stage.run(["judge", "eval", "cases.jsonl", ...flags]);
}

test("--local needs no config, login or model", async (context) => {
  const stage = await createStage(context);
  for (const name of ["roundtable.config.ts", ".env", "data"]) rmSync(stage.project.path(name), { recursive: true });
  const { stdout } = await evaluate(stage, GO_AHEADS, "--local", "--json");
  expect(JSON.parse(stdout)).toEqual({ cases: 4, settled: 2, correct: 2, falseApprovals: 0 });
});

test("go-aheads are scored by kind and by threshold, with progress, latency and cost", async (context) => {
  const stage = await createStage(context, {
    judge: ({ text }) => judgeSays("yes", text.includes('"no"') ? 0.55 : 0.85),
  });
  const { stdout, stderr } = await evaluate(stage, GO_AHEADS);
  expect(stderr).toContain("4/4");
  const table = stdout.replaceAll(/ +/g, " ");
  for (const row of ["affirm 2 2 2 100.0% 0", "question 1 1 0 0.0% 1", "0.5 4 4 2 50.0% 2", "0.9 4 0 0 - 0"]) {
    expect(table).toContain(row);
  }
  expect(table).toMatch(/scripted\/judge at threshold 0.6. Latency: median \d+ ms.*Cost: \$0\.00[1-9]/);
});

test("efforts and speakers are scored too", async (context) => {
  const answer = { thinking: { level: "low", confidence: 0.9 }, speakers: { cook: 0.9, pilot: 0.1 } };
  const stage = await createStage(context, { judge: () => JSON.stringify(answer) });
  const members = [
    { name: "cook", role: "Food" },
    { name: "pilot", role: "Travel" },
  ];
  const efforts = lines({ message: "Hi", expected: ["low", "medium"] }, { message: "Prove it", expected: ["high"] });
  const speakers = lines({ message: "Soup?", members, expected: ["cook"] }, { message: "Tax?", members, expected: [] });
  for (const cases of [efforts, speakers]) {
    const { stdout } = await evaluate(stage, cases, "--json");
    expect(JSON.parse(stdout)).toEqual({ cases: 2, settled: 2, correct: 1, falseApprovals: 0 });
  }
});

test("a bad file, or a judge that never answers, is an error that names the cause", async (context) => {
  const stage = await createStage(context, { judge: judgeDown });
  const failure = (pattern) => ({ code: 1, stdout: "", stderr: expect.stringMatching(pattern) });
  expect(await evaluate(stage, `${GO_AHEADS}\n{oops`, "--local")).toMatchObject(failure(/line 5.*docs\/judge.md/s));
  expect(await evaluate(stage, GO_AHEADS, "--json")).toMatchObject(failure(/The judge is down/));
});
