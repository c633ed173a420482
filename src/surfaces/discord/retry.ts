import { DiscordAPIError, DiscordjsError, DiscordjsRangeError, DiscordjsTypeError } from "discord.js";
import type { Log } from "../../lib/log.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep, type Timers } from "../../lib/timers.ts";

export interface Waiting {
  log: Log;
  timers: Timers;
}

const LASTING = [Problem, DiscordAPIError, DiscordjsError, DiscordjsTypeError, DiscordjsRangeError];
const FIRST_PAUSE = SECOND / 4;
const LONGEST_PAUSE = 15 * SECOND;

/** Repeats work that fails for lack of an answer, until the pauses add up to `patience`. It must be safe to repeat. */
export async function patiently<T>(waiting: Waiting, work: () => Promise<T>, patience = Infinity): Promise<T> {
  for (let pause = FIRST_PAUSE, waited = 0; ; waited += pause, pause = Math.min(pause * 2, LONGEST_PAUSE)) {
    try {
      return await work();
    } catch (error) {
      if (waited >= patience || LASTING.some((kind) => error instanceof kind)) throw error;
      waiting.log.warn({ err: error }, `Discord cannot be reached; trying again in ${pause / SECOND} s`);
      await sleep(waiting.timers, pause);
    }
  }
}
