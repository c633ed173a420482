import { retryDelayMs } from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import { MINUTE, SECOND } from "../lib/time.ts";
import { type Failure, isPassing } from "./failure.ts";

const RETRY = { enabled: true, maxRetries: 3, baseDelayMs: 2 * SECOND };
const LONGEST_ASKED_WAIT = MINUTE;

/** Undefined when the request is not to be repeated. */
export function waitAfter(
  failure: Failure,
  attempt: number,
  retry: Config["pi"]["retry"],
  hasFallback = false,
): number | undefined {
  const policy = { ...RETRY, ...retry };
  if (!isPassing(failure) || !policy.enabled || attempt > policy.maxRetries) return undefined;
  const own = retryDelayMs(policy, attempt);
  const asked = failure.retryAfterMs ?? 0;
  if (asked <= own) return own;
  const longest = retry?.provider?.maxRetryDelayMs ?? LONGEST_ASKED_WAIT;
  return hasFallback || (longest > 0 && asked > longest) ? undefined : asked;
}
