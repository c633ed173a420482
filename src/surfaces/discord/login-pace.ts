import { MINUTE, SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import type { Basics } from "../../store/basics.ts";

/** Discord's own least gap between two logins. */
const SHORTEST_GAP = 5 * SECOND;
const LONGEST_GAP = 10 * MINUTE;
const QUICK_LOGINS = 4;
const MOST_COUNTED = 12;

/**
 * Spaces out the logins of one run, since 1000 in a day reset the token. After a few, each doubles the gap, and each
 * ten minutes that pass forgive one. Whatever the gateway does, that makes about 150 a day at most.
 */
export class LoginPace {
  readonly #parts: Pick<Basics, "log" | "clock" | "timers">;
  #recent = 0;
  #last = -Infinity;

  constructor(parts: Pick<Basics, "log" | "clock" | "timers">) {
    this.#parts = parts;
  }

  /** discord.js calls this before each login. `signal` aborts when the connection closes meanwhile. */
  async waitForIdentify(_shard: number, signal: AbortSignal): Promise<void> {
    const { log, clock, timers } = this.#parts;
    const gap = Math.min(SHORTEST_GAP * 2 ** Math.max(0, Math.round(this.#recent) - QUICK_LOGINS), LONGEST_GAP);
    const wait = Math.min(gap, this.#last + gap - clock());
    if (wait > SHORTEST_GAP) log.warn(`the gateway keeps dropping; waiting ${Math.round(wait / SECOND)} s to log in`);
    if (wait > 0) await sleep(timers, wait, signal);
    signal.throwIfAborted();
    const forgiven = (clock() - this.#last) / LONGEST_GAP;
    this.#recent = Math.min(Math.max(0, this.#recent - forgiven) + 1, MOST_COUNTED);
    this.#last = clock();
  }
}
