import pLimit from "p-limit";
import { untilAborted } from "../../lib/async.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { realTimers, sleep, type Timers } from "../../lib/timers.ts";
import { RateLimited, search } from "./requests.ts";
import { KEYLESS_LIMIT, MORE_SEARCHES } from "./settings.ts";
import type { CallPackage } from "./threads.ts";

const KEYLESS_IN_A_SECOND = 2;
const RETRY_WAITS = [2 * SECOND, 5 * SECOND];

/** All of a process's searches: paced where there is no key, and tried again at any provider's rate limit. */
export class Searches {
  readonly #isKeyless: boolean;
  readonly #timers: Timers;
  readonly #slots = pLimit(KEYLESS_IN_A_SECOND);
  /** Waiting did not help the last search, so the day's allowance is likely gone, and the next is tried only once. */
  #isUsedUp = false;

  constructor(isKeyless: boolean, timers: Timers = realTimers) {
    this.#isKeyless = isKeyless;
    this.#timers = timers;
  }

  async run(call: CallPackage, query: string, filters: object, signal: AbortSignal): Promise<string> {
    for (let tries = 0; ; tries++) {
      try {
        const text = await this.#inTurn(() => search(call, query, filters), signal);
        this.#isUsedUp = false;
        return text;
      } catch (error) {
        if (!(error instanceof RateLimited)) throw error;
        const wait = this.#isUsedUp ? undefined : RETRY_WAITS[tries];
        if (wait === undefined) throw this.#giveUp(error);
        await sleep(this.#timers, wait, signal);
      }
    }
  }

  /** A slot rests for a second after its answer, since a thread that is starting may send a search late. */
  #inTurn(send: () => Promise<string>, signal: AbortSignal): Promise<string> {
    signal.throwIfAborted();
    if (!this.#isKeyless) return send();
    const answer = Promise.withResolvers<string>();
    void this.#slots(async () => {
      if (signal.aborted) return;
      await untilAborted(send(), signal).then(answer.resolve, answer.reject);
      await sleep(this.#timers, SECOND);
    });
    return untilAborted(answer.promise, signal);
  }

  #giveUp(error: RateLimited): Error {
    if (!this.#isKeyless) return error;
    this.#isUsedUp = true;
    return new Problem(
      `The search failed: Exa's free allowance is used up, probably for today. ${KEYLESS_LIMIT}`,
      `Search no more, and tell the person so. ${MORE_SEARCHES}`,
    );
  }
}
