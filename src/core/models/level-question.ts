import type { Question } from "../judge/question.ts";

export const JUDGED_LEVELS = {
  low: "small talk, a look-up, a one-step request or a simple action",
  medium: "everyday writing, advice, or a task of a few steps",
  high: "multi-step reasoning, maths, debugging, non-trivial code or analysis",
  xhigh: "a hard or open-ended problem where a subtle mistake is costly",
} as const;

export type JudgedLevel = keyof typeof JUDGED_LEVELS;

declare module "../judge/question.ts" {
  interface Verdict {
    thinking?: { level: JudgedLevel; confidence: number };
  }
}

export const LEVEL_QUESTION: Question = {
  type: "choice",
  key: "thinking",
  field: "level",
  asks: "how hard the agent must think to handle the message. A short follow-up needs what the work it continues needs.",
  options: JUDGED_LEVELS,
};
