import type { Case, Verdict } from "../../core/judge/questions.ts";
import { pickSpeakers } from "../../features/groups/speakers.ts";
import { readPlainReply } from "../../features/holds/plain-reply.ts";
import type { LabelledCase } from "./cases.ts";

export interface Result {
  kind: string;
  /** The judge gave an answer that the bot would act on. */
  settled: boolean;
  /** Settled, and as labelled. */
  correct: boolean;
  falseApproval: boolean;
}

export type Tally = Record<"cases" | "settled" | "correct" | "falseApprovals", number>;

export function questionOf(labelled: LabelledCase): Case {
  if (labelled.format === "goAhead") {
    const { action, reply } = labelled;
    return { message: reply, questions: { goAhead: { heldAction: action, reply } } };
  }
  const questions = labelled.format === "speakers" ? { speakers: labelled.members } : { thinking: true as const };
  return { message: labelled.message, questions };
}

/** What the stage that needs no model makes of a case. */
export function localVerdict(labelled: LabelledCase): Verdict {
  const answer = labelled.format === "goAhead" ? readPlainReply(labelled.reply) : undefined;
  return answer ? { goAhead: { answer, confidence: 1 } } : {};
}

export function score(labelled: LabelledCase, { goAhead, thinking, speakers }: Verdict, threshold: number): Result {
  const result = (kind: string, settled: boolean, right: boolean): Result => ({
    kind,
    settled,
    correct: settled && right,
    falseApproval: labelled.format === "goAhead" && settled && !right && !labelled.expected,
  });
  switch (labelled.format) {
    case "goAhead": {
      const sure = goAhead !== undefined && goAhead.confidence >= threshold;
      return result(
        labelled.kind ?? String(labelled.expected),
        sure,
        (goAhead?.answer === "yes") === labelled.expected,
      );
    }
    case "effort": {
      const sure = thinking !== undefined && thinking.confidence >= threshold;
      return result(
        labelled.expected.join("/"),
        sure,
        labelled.expected.some((level) => level === thinking?.level),
      );
    }
    case "speakers": {
      const members = labelled.members.map(({ name }) => name);
      const picked = pickSpeakers({ members, host: "" }, [], speakers).speakers.filter(Boolean);
      const same = picked.toSorted().join() === labelled.expected.toSorted().join();
      return result(labelled.kind ?? labelled.source ?? "speakers", speakers !== undefined, same);
    }
  }
}

export function tally(results: Result[]): Tally {
  return {
    cases: results.length,
    settled: results.filter(({ settled }) => settled).length,
    correct: results.filter(({ correct }) => correct).length,
    falseApprovals: results.filter(({ falseApproval }) => falseApproval).length,
  };
}
