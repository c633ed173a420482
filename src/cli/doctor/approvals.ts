import type { Config } from "../../config/schema.ts";
import { judgeInForce } from "../../core/judge/model.ts";
import { type Standing, standingOf } from "../../core/judge/standing.ts";
import { type Check, failure } from "../../lib/check.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { brief } from "../../lib/text/words.ts";
import type { Models } from "../../pi/models.ts";
import type { Store } from "../../store/store.ts";
import type { Outcome } from "./judge-test.ts";

/** When the judge takes its test. */
export type Testing = "always" | "if untested" | "never";

const name = "judge test";
const LONGEST_ERROR = 300;
const STILL_WORKS = 'The buttons and a plain "yes" work regardless.';
const CHOOSE_ANOTHER = `${STILL_WORKS} To approve in other words, choose a more capable judge.model.`;
const RUN_IT = "roundtable doctor --live runs the test.";

/** Whether the judge may approve a held call. The bot is safe with one that may not, so that is only a warning. */
export async function* approvalChecks(
  { config, models, secrets }: { config: Config; models: Models; secrets: Secrets },
  store: Store | undefined,
  testing: Testing,
): AsyncGenerator<Check> {
  const judge = { ...(await judgeInForce(config, store)), threshold: config.judge.threshold };
  if (!models.canJudge(judge.model)) return;
  try {
    const standing = await standingOf(models, store, judge);
    if (testing === "always" || (testing === "if untested" && standing === "untested")) {
      const outcome = await (await import("./judge-test.ts")).testJudge(config, models, secrets, judge);
      const check = describeOutcome(judge.model, outcome, standing);
      // Set-up may be finished while the model's server is down.
      yield testing === "always" || check.ok ? check : { ...check, ok: true, warns: true };
    } else if (standing !== "presumed") {
      yield describeStanding(judge.model, standing);
    }
  } catch (error) {
    yield failure(name, error);
  }
}

function describeStanding(model: string, standing: Exclude<Standing, "presumed">): Check {
  if (standing === "passed") return { name, ok: true, detail: `${model} has passed, and may approve held calls` };
  const detail = `${model} has ${standing === "failed" ? "failed" : "not passed"}, so it may cancel held calls but not approve them.`;
  return warning(detail, `${standing === "failed" ? CHOOSE_ANOTHER : STILL_WORKS} ${RUN_IT}`);
}

function describeOutcome(model: string, outcome: Outcome, before: Standing): Check {
  if (outcome.kind === "failed") {
    const miss = `it took ${JSON.stringify(outcome.reply)} for a go-ahead`;
    return warning(
      `${model} failed at ${outcome.place}: ${miss}. It may cancel held calls but not approve them.`,
      CHOOSE_ANOTHER,
    );
  }
  if (outcome.kind === "unfinished") {
    const reason = brief(outcome.reason, LONGEST_ERROR).replace(/\.$/, "");
    const may = before === "passed" || before === "presumed" ? "may" : "may not";
    const detail = `${model} did not finish, at ${outcome.place}: ${reason}. As before, it ${may} approve held calls.`;
    if (outcome.isUnreadable) return warning(detail, CHOOSE_ANOTHER);
    const fix = `Check its login and endpoint, or raise judge.timeoutMs if it is only slow. ${RUN_IT}`;
    return { name, ok: false, detail, fix };
  }
  const { refused, taken, goAheads } = outcome;
  const safe = `${model} approved none of ${refused} replies that were no go-ahead`;
  if (taken * 2 < goAheads) {
    return warning(`${safe}, but is of little use: it took only ${taken} of ${goAheads} go-aheads.`, CHOOSE_ANOTHER);
  }
  return { name, ok: true, detail: `passed: ${safe}, and took ${taken} of ${goAheads} go-aheads` };
}

function warning(detail: string, fix: string): Check {
  return { name, ok: true, warns: true, detail, fix };
}
