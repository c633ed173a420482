import pLimit from "p-limit";
import type { Config } from "../../config/schema.ts";
import { secretsOf } from "../../config/secrets.ts";
import { consult, judgeUnavailable } from "../../core/judge/consult.ts";
import { judgeInForce } from "../../core/judge/model.ts";
import type { LabelledCase, Verdict } from "../../core/judge/question.ts";
import { type Spend, UNMETERED } from "../../lib/meter.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { ModelCalls } from "../../pi/calls.ts";
import { Models } from "../../pi/models.ts";
import { peek } from "../../store/backends/peek.ts";

export interface Trial {
  model: string;
  verdicts: Verdict[];
  latenciesMs: number[];
  usd: number;
}

const AT_ONCE = 4;
const FAILURES_BEFORE_GIVING_UP = 20;

/** Puts every case to the judge's model, the plain ones too, so that models can be compared. */
export async function tryJudge(
  config: Config,
  cases: LabelledCase[],
  progress: (done: number) => void,
): Promise<Trial> {
  const store = await peek(config);
  const judge = await judgeInForce(config, store);
  await store?.close();
  const secrets = secretsOf(config);
  const models = await Models.open(config.agentDir, { config });
  if (!models.canJudge(judge.model)) throw judgeUnavailable(judge.model);
  const bench = { models, secrets, calls: new ModelCalls(models, UNMETERED, secrets) };
  const trial: Trial = { model: judge.model, verdicts: [], latenciesMs: [], usd: 0 };
  const spent = ({ usd }: Spend, ms: number): void => {
    trial.usd += usd;
    trial.latenciesMs.push(ms);
  };
  const call = {
    ...judge,
    timeoutMs: config.judge.timeoutMs,
    billing: { purpose: "judge" as const, agent: "", spent },
  };

  const limit = pLimit(Math.min(AT_ONCE, config.limits.modelCalls));
  let done = 0;
  let answered = 0;
  trial.verdicts = await limit.map(cases, async (labelled) => {
    const verdict = await consult(bench, call, labelled.matter).catch(
      (error: unknown): Verdict => ({ failure: secrets.redact(explain(error)) }),
    );
    if (!verdict.failure) answered++;
    progress(++done);
    if (answered > 0 || done < Math.min(cases.length, FAILURES_BEFORE_GIVING_UP)) return verdict;
    limit.clearQueue();
    throw new Problem(
      `the judge failed on every case so far (${done}): ${verdict.failure}`,
      "Run roundtable doctor --live.",
    );
  });
  await models.close();
  return trial;
}
