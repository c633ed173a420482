import type { LabelledCase, Verdict } from "../../core/judge/question.ts";

export interface Result {
  kind: string;
  /** The judge gave an answer that the bot would act on. */
  settled: boolean;
  /** Settled, and as labelled. */
  correct: boolean;
  falseApproval: boolean;
}

type Tally = Record<"cases" | "settled" | "correct" | "falseApprovals", number>;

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
