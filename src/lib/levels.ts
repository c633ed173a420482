export const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Level = (typeof LEVELS)[number];

/** A level, or `provider`: the request carries no thinking field and the provider decides. */
export type Effort = Level | "provider";

export function effortLabel(effort: Effort): string {
  return effort === "provider" ? "default" : effort;
}

/** Parts `provider/id:high` into the model and its level. Any other ending, as in `qwen3:8b`, belongs to the id. */
export function splitLevel(written: string): { ref: string; level?: Level } {
  const level = LEVELS.find((each) => written.endsWith(`:${each}`));
  return level ? { ref: written.slice(0, -level.length - 1), level } : { ref: written };
}
