export const JUDGED_LEVELS = {
  low: "small talk, a look-up, a one-step request or a simple action",
  medium: "everyday writing, advice, or a task of a few steps",
  high: "multi-step reasoning, maths, debugging, non-trivial code or analysis",
  xhigh: "a hard or open-ended problem where a subtle mistake is costly",
} as const;

export const GO_AHEADS = {
  yes: "the writer clearly agrees that exactly the held action be done now",
  no: "a refusal, a delay, or a yes with any change or condition",
  other: "anything else: a question, doubt, or another subject",
} as const;

export const TASK_TIERS = {
  simple: "narrow and clear, needs no investigation, and little is at stake",
  standard: "several steps or sources, with some ambiguity or constraints",
  complex: "broad, ambiguous or high in consequence, and needs investigation or a synthesis of much data",
} as const;

export const TIER_CRITERIA = "scope, investigation, data, ambiguity, constraints, consequences and synthesis";

export type JudgedLevel = keyof typeof JUDGED_LEVELS;
export type GoAhead = keyof typeof GO_AHEADS;
export type TaskTier = keyof typeof TASK_TIERS;

/** What is open about one message. */
export interface Questions {
  thinking?: true;
  /** `reply` is the part of the message that can be a go-ahead. */
  goAhead?: { heldAction: string; reply: string };
  speakers?: { name: string; role: string }[];
  tier?: true;
}

export interface Case {
  message: string;
  /** Text that came with the message: files, forwards, the message it replies to. */
  enclosed?: string;
  lastReply?: string;
  questions: Questions;
}

/** A question that was not asked, or not answered in the right form, is left out. */
export interface Verdict {
  thinking?: { level: JudgedLevel; confidence: number };
  goAhead?: { answer: GoAhead; confidence: number };
  speakers?: Record<string, number>;
  tier?: TaskTier;
  /** Why there is no answer at all. */
  failure?: string;
}
