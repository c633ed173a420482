import type { Question } from "../../core/judge/question.ts";
import type { TaskSize } from "../../core/models/routes.ts";

declare module "../../core/judge/question.ts" {
  interface Verdict {
    tier?: TaskSize;
  }
}

export const SIZE_QUESTION: Question = {
  type: "choice",
  key: "tier",
  asks: "the size of the task by its scope, investigation, data, ambiguity, constraints, consequences and synthesis.",
  options: {
    simple: "narrow and clear, needs no investigation, and little is at stake",
    standard: "several steps or sources, with some ambiguity or constraints",
    complex: "broad, ambiguous or high in consequence, and needs investigation or a synthesis of much data",
  } satisfies Record<TaskSize, string>,
};
