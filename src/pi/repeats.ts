// Tells a model that is stuck from one that is at work. It reads only the transcript, so a restart forgets nothing.
import { hash } from "node:crypto";
import type { ToolCall } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { detailsOf, type ResultDetails } from "./messages.ts";

export const WARNED_AT_REPEAT = 3;
const LONG_RESULT = 20_000;

/** The repeat that ends the turn. A long text that is only read again has more leeway. */
export function endedAtRepeat(result: string, { mayChange }: ResultDetails = {}): number {
  return !mayChange && result.length > LONG_RESULT ? 20 : 6;
}

/** Equal for the same call with the same result, in whatever order the arguments were written. */
export function fingerprintOf(
  { name, arguments: args }: Pick<ToolCall, "name" | "arguments">,
  result: unknown,
): string {
  const sorted = (_: string, value: unknown): unknown =>
    value && typeof value === "object" && !Array.isArray(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  return hash("sha256", JSON.stringify([name, args, result], sorted), "base64url").slice(0, 16);
}

/**
 * How often a result has come in a turn with nothing in between that gives a reason to try again. Such reasons are a new
 * call that may have changed something, a wait, a person's message, and a compaction while new results are coming in.
 */
export function timesSeen(ofTurn: readonly SessionEntry[], fingerprint: string): number {
  const seen = new Set<string>();
  let times = 0;
  let hasLearned = false;
  for (const entry of ofTurn) {
    const message = entry.type === "message" ? entry.message : undefined;
    const details: ResultDetails = message?.role === "toolResult" ? detailsOf(message) : {};
    const isNew = details.fingerprint !== undefined && !seen.has(details.fingerprint);
    if (details.fingerprint) seen.add(details.fingerprint);
    if (details.fingerprint === fingerprint) {
      times++;
      hasLearned = false;
    } else if (message?.role === "user") {
      times = 0;
    } else if (details.waiting || (isNew && details.mayChange) || (entry.type === "compaction" && hasLearned)) {
      // The time before still counts, or in A, B, A, B the first B would hide the first A.
      times = Math.min(times, 1);
    } else {
      hasLearned ||= isNew;
    }
  }
  return times;
}
