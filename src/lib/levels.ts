export const LEVELS = ["off", "minimal", "low", "medium", "high", "xhigh", "max"] as const;
export type Level = (typeof LEVELS)[number];

/** A level, or `provider`: the request carries no thinking field and the provider decides. */
export type Effort = Level | "provider";

export function effortLabel(effort: Effort): string {
  return effort === "provider" ? "default" : effort;
}
