import { featureModules } from "../../app.ts";
import type { Config } from "../../config/schema.ts";
import { consult, Unreadable } from "../../core/judge/consult.ts";
import type { TestCase } from "../../core/judge/question.ts";
import { type Candidate, recordTest } from "../../core/judge/standing.ts";
import { LEVEL_QUESTION } from "../../core/models/level-question.ts";
import { UNMETERED } from "../../lib/meter.ts";
import { explain } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { ModelCalls } from "../../pi/calls.ts";
import type { Models } from "../../pi/models.ts";
import { leaveRows } from "../../store/backends/open.ts";

export type Outcome =
  | { kind: "passed"; refused: number; taken: number; goAheads: number }
  | { kind: "failed"; reply: string; place: string }
  | { kind: "unfinished"; reason: string; place: string; isUnreadable: boolean };

const LINE_EVERY = 10;

/** Puts the built-in test to a judge, and stores a pass or a failure. A test that is cut short changes nothing. */
export async function testJudge(config: Config, models: Models, secrets: Secrets, judge: Candidate): Promise<Outcome> {
  const parts = { models, secrets, calls: new ModelCalls(models, UNMETERED, secrets) };
  const cases = (await Promise.all((await featureModules()).map(({ judgeTest }) => judgeTest?.() ?? []))).flat();
  const { model, thinking, threshold } = judge;
  const call = {
    model,
    thinking,
    timeoutMs: config.judge.timeoutMs,
    billing: { purpose: "judge" as const, agent: "" },
  };
  async function approves(each: TestCase): Promise<boolean> {
    const answer = each.approves(await consult(parts, call, each.matter), threshold);
    if (answer === undefined) throw new Unreadable();
    return answer;
  }
  // One slip need not waste the whole run.
  const outcome = await takeTest(cases, (each) => approves(each).catch(() => approves(each)));
  if (process.stderr.isTTY) process.stderr.write("\r\x1b[K");
  if (outcome.kind === "unfinished") return outcome;
  await leaveRows(config, secrets, ({ store }) => recordTest(models, store, judge, outcome.kind === "passed"));
  return outcome;
}

async function takeTest(cases: TestCase[], approves: (each: TestCase) => Promise<boolean>): Promise<Outcome> {
  let taken = 0;
  for (const [index, each] of withLevelQuestion(cases).entries()) {
    const place = `reply ${index + 1} of ${cases.length}`;
    if (process.stderr.isTTY) process.stderr.write(`\r  Testing the judge: ${place}`);
    else if (index % LINE_EVERY === 0) process.stderr.write(`  Testing the judge: ${place}\n`);
    try {
      if (!(await approves(each))) continue;
    } catch (error) {
      return { kind: "unfinished", reason: explain(error), place, isUnreadable: error instanceof Unreadable };
    }
    if (!each.expected) return { kind: "failed", reply: each.matter.message, place };
    taken++;
  }
  const goAheads = cases.filter(({ expected }) => expected).length;
  return { kind: "passed", refused: cases.length - goAheads, taken, goAheads };
}

/**
 * A turn asks for the level too, unless the agent's is fixed, so half of the cases go each way. Those that go the same
 * way stay together, for a local server's prompt cache.
 */
function withLevelQuestion(cases: TestCase[]): TestCase[] {
  const both = cases
    .filter((_, index) => index % 2 === 1)
    .map((each) => ({ ...each, matter: { ...each.matter, questions: [LEVEL_QUESTION, ...each.matter.questions] } }));
  return [...cases.filter((_, index) => index % 2 === 0), ...both];
}
