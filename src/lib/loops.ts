import type { Log } from "./log.ts";
import { isBug } from "./problem.ts";
import { SECOND } from "./time.ts";
import { realTimers, sleep, type Timers } from "./timers.ts";

const LONGEST_PAUSE = 15 * SECOND;

/**
 * One loop per key, side by side. A loop runs `work` until no wake-up is outstanding, so wake-ups that arrive during
 * a run cost one further run. Work that throws is run again after a growing pause: it must be safe to repeat.
 */
export class Loops {
  readonly #work: (key: string) => Promise<void>;
  readonly #log: Log;
  readonly #timers: Timers;
  readonly #running = new Map<string, Promise<void>>();
  readonly #woken = new Set<string>();
  readonly #closing = new AbortController();

  constructor(log: Log, work: (key: string) => Promise<void>, timers: Timers = realTimers) {
    this.#log = log;
    this.#timers = timers;
    this.#work = work;
  }

  get busy(): boolean {
    return this.#running.size > 0;
  }

  wake(key: string): void {
    if (this.#closing.signal.aborted) return;
    this.#woken.add(key);
    if (!this.#running.has(key)) this.#running.set(key, this.#loop(key));
  }

  async idle(): Promise<void> {
    while (this.busy) await Promise.all(this.#running.values());
  }

  /** Starts no further run, and resolves when those under way have ended. */
  close(): Promise<void> {
    this.#closing.abort();
    return this.idle();
  }

  async #loop(key: string): Promise<void> {
    const closing = this.#closing.signal;
    let failures = 0;
    while (this.#woken.delete(key) && !closing.aborted) {
      try {
        await this.#work(key);
        failures = 0;
      } catch (error) {
        if (closing.aborted) break;
        const pause = Math.min(SECOND * 2 ** failures++, LONGEST_PAUSE);
        const again = `trying again in ${pause / SECOND} s`;
        if (isBug(error)) this.#log.error({ err: error, key }, `a fault in the bot holds this work up; ${again}`);
        else this.#log.warn({ err: error, key }, again);
        await sleep(this.#timers, pause, closing);
        this.#woken.add(key);
      }
    }
    this.#running.delete(key);
  }
}
