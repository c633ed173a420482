import type { Config } from "../../config/schema.ts";
import type { Log } from "../../lib/log.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { cut } from "../../lib/text/words.ts";
import { type Clock, MINUTE } from "../../lib/time.ts";
import type { Billing } from "../../pi/request.ts";
import type { Store } from "../../store/store.ts";
import { consult, type JudgeParts } from "./consult.ts";
import { judgeInForce } from "./model.ts";
import type { Case, Verdict } from "./question.ts";

interface Parts extends JudgeParts {
  config: Config;
  store: Store;
  clock: Clock;
  log: Log;
}

const FAILURES_BEFORE_REST = 3;
const SLOW_MS = 200;
const SLOW_IN_A_ROW = 3;

/** Asks the judge's model, and rests one that keeps failing so that it stops costing time. */
export class Judge {
  readonly #parts: Parts;
  #health = { model: "", failures: 0, restsUntil: 0, slowInARow: 0 };

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Whether its latest answers each took long enough for a person to notice. */
  get isSlow(): boolean {
    return this.#health.slowInARow >= SLOW_IN_A_ROW;
  }

  /** A model's failure is not thrown: a verdict with no answers says why. */
  async ask(matter: Case, billing: Omit<Billing, "purpose">, signal: AbortSignal): Promise<Verdict> {
    const { config, store, models, clock, log, secrets } = this.#parts;
    const judge = await judgeInForce(config, store);
    if (this.#health.model !== judge.model)
      this.#health = { model: judge.model, failures: 0, restsUntil: 0, slowInARow: 0 };
    const health = this.#health;
    if (clock() < health.restsUntil) return { failure: "it is resting for a minute after three failures in a row" };
    const spent: Billing["spent"] = (spend, ms) => {
      health.slowInARow = ms > SLOW_MS ? health.slowInARow + 1 : 0;
      billing.spent?.(spend, ms);
    };
    let verdict: Verdict;
    try {
      const call = { ...judge, timeoutMs: config.judge.timeoutMs, signal };
      verdict = await consult(this.#parts, { ...call, billing: { ...billing, spent, purpose: "judge" } }, matter);
      health.failures = 0;
    } catch (error) {
      const failure = cut(secrets.redact(explain(error)), 300);
      // A stop, a missing login or a spent budget costs no time, and says nothing about the model.
      if (!signal.aborted && !(error instanceof Problem)) {
        log.warn({ model: judge.model, reason: failure }, "the judge failed");
        if (++health.failures >= FAILURES_BEFORE_REST) health.restsUntil = clock() + MINUTE;
      }
      return { failure };
    }
    if (!matter.questions.some((question) => question.type === "choice" && question.risky)) return verdict;
    const { standingOf } = await import("./standing.ts");
    const standing = await standingOf(models, store, { ...judge, threshold: config.judge.threshold });
    return standing === "untested" || standing === "failed" ? { ...verdict, barred: standing } : verdict;
  }
}
