// Whether a judge's word may set something off. It is read from the database each time, so that a test which doctor
// has just run counts at once, for every worker.
import { createHash } from "node:crypto";
import type { Level } from "../../lib/levels.ts";
import type { Models } from "../../pi/models.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import type { JudgeModel } from "./model.ts";

/** Begins the key of each result in the settings. */
export const TEST_RESULTS = "judge-test/";

/** A judge with a price is `presumed` fit until it fails. One without is `untested` until it passes. */
export type Standing = "passed" | "presumed" | "untested" | "failed";

export interface Candidate extends JudgeModel {
  threshold: number;
}

interface TestResult {
  passed: boolean;
  threshold: number;
  thinking: Level;
  weights?: string;
}

/** Ask the model first, or `prepare` it: only then has its server named its weights. */
export async function standingOf(models: Models, store: Store | undefined, judge: Candidate): Promise<Standing> {
  const { isPriced, weights } = models.sourceOf(judge.model);
  const result = store && (await resultFor(models, store, judge).get());
  if (result && !result.passed) return "failed";
  // A pass says nothing of other weights, another level or a lower threshold.
  const isAlike = result?.weights === weights && result?.thinking === (judge.thinking ?? "off");
  if (result && isAlike && result.threshold <= judge.threshold) return "passed";
  return isPriced ? "presumed" : "untested";
}

export function recordTest(models: Models, store: Store, judge: Candidate, passed: boolean): Promise<void> {
  const { model, threshold, thinking = "off" } = judge;
  const { weights } = models.sourceOf(model);
  return resultFor(models, store, judge).set({ passed, threshold, thinking, weights });
}

/** The same name on another server is another model. The address is hashed, since it may hold a key. */
function resultFor(models: Models, store: Store, { model }: JudgeModel): Setting<TestResult> {
  const server = createHash("sha256").update(models.sourceOf(model).baseUrl).digest("hex").slice(0, 16);
  return new Setting(store, `${TEST_RESULTS}${server}/${model}`);
}
