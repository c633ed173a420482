import { DiscordAPIError, DiscordjsError } from "discord.js";
import { untilAborted } from "../../lib/async.ts";
import { isBug, Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import type { Basics } from "../../store/basics.ts";
import { isLasting } from "../../store/faults.ts";

export type RetryParts = Pick<Basics, "log" | "timers">;

const LASTING = [Problem, DiscordAPIError, DiscordjsError];
const FIRST_PAUSE = SECOND / 4;
const LONGEST_PAUSE = 15 * SECOND;

/**
 * Repeats work that fails for lack of an answer, until the pauses add up to `patience` or `signal` aborts. The work
 * must be safe to repeat.
 */
export async function withRetries<T>(
  { log, timers }: RetryParts,
  work: () => Promise<T>,
  patience = Infinity,
  signal?: AbortSignal,
): Promise<T> {
  for (let pause = FIRST_PAUSE, waited = 0; ; waited += pause, pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    signal?.throwIfAborted();
    try {
      return await (signal ? untilAborted(work(), signal) : work());
    } catch (error) {
      if (signal?.aborted || waited >= patience || !mayPass(error)) throw error;
      log.warn({ err: error }, `Discord cannot be reached; trying again in ${pause / SECOND} s`);
      await sleep(timers, pause, signal);
    }
  }
}

function mayPass(error: unknown): boolean {
  return !isBug(error) && !isLasting(error) && !LASTING.some((kind) => error instanceof kind);
}
