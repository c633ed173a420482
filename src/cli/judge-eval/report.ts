import type { LabelledCase, Verdict } from "../../core/judge/question.ts";
import { columns, dollars } from "../../lib/text/words.ts";
import type { Trial } from "./trial.ts";

export interface Report {
  results: Result[];
  /** What follows the table. */
  notes: string[];
}

const HEADINGS = ["cases", "settled", "correct", "accuracy of settled", "false approvals"];
const NUMBERS = [1, 2, 3, 4, 5];
const THRESHOLDS = [0.5, 0.6, 0.7, 0.8, 0.9];

export interface Result {
  kind: string;
  /** The judge gave an answer that the bot would act on. */
  settled: boolean;
  /** Settled, and as labelled. */
  correct: boolean;
  falseApproval: boolean;
}

type Tally = Record<"cases" | "settled" | "correct" | "falseApprovals", number>;

export function localReport(cases: LabelledCase[]): Report {
  return {
    results: cases.map((labelled) => score(labelled, labelled.local ?? {}, 0)),
    notes: ["The local stage settles go-aheads only. It makes no model call, so it has no latency or cost."],
  };
}

export function trialReport(cases: LabelledCase[], trial: Trial, threshold: number): Report {
  const { model, verdicts, latenciesMs, usd } = trial;
  const at = (each: number): Result[] => cases.map((labelled, index) => score(labelled, verdicts[index] ?? {}, each));
  const sorted = latenciesMs.toSorted((a, b) => a - b);
  const quantile = (share: number): number => Math.round(sorted[Math.floor((sorted.length - 1) * share)] ?? 0);
  const failed = verdicts.filter(({ failure }) => failure);
  const byThreshold = THRESHOLDS.map((each) => rowOf(String(each), at(each)));
  return {
    results: at(threshold),
    notes: [
      `\n${columns([["threshold", ...HEADINGS], ...byThreshold], NUMBERS)}\n`,
      `${model} at threshold ${threshold}. Latency: median ${quantile(0.5)} ms, 95th percentile ${quantile(0.95)} ms. Cost: ${dollars(usd)}.`,
      ...(failed.length > 0 ? [`${failed.length} calls failed, the first with: ${failed[0]?.failure}`] : []),
    ],
  };
}

export function tableByKind(results: Result[]): string {
  const kinds = [...Map.groupBy(results, ({ kind }) => kind)].sort(([a], [b]) => a.localeCompare(b));
  const rows = [...kinds.map(([kind, ofKind]) => rowOf(kind, ofKind)), rowOf("all", results)];
  return columns([["kind", ...HEADINGS], ...rows], NUMBERS);
}

function rowOf(name: string, results: Result[]): string[] {
  const { cases, settled, correct, falseApprovals } = tally(results);
  const accuracy = settled > 0 ? `${((100 * correct) / settled).toFixed(1)}%` : "-";
  return [name, cases, settled, correct, accuracy, falseApprovals].map(String);
}

export function score(labelled: LabelledCase, verdict: Verdict, threshold: number): Result {
  const { settled, right, falseApproval = false } = labelled.score(verdict, threshold);
  return { kind: labelled.kind, settled, correct: settled && right, falseApproval };
}

export function tally(results: Result[]): Tally {
  return {
    cases: results.length,
    settled: results.filter(({ settled }) => settled).length,
    correct: results.filter(({ correct }) => correct).length,
    falseApprovals: results.filter(({ falseApproval }) => falseApproval).length,
  };
}
