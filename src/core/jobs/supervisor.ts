import { atMost } from "../../lib/async.ts";
import { SECOND } from "../../lib/time.ts";
import type { Timers } from "../../lib/timers.ts";
import type { Queue } from "../../store/backend.ts";

/** Work that was running during this many crashes is taken to be their cause, and is not started again. */
export const MOST_CRASHES = 3;

/** Another process has claimed the work since, so this one must not write. */
export class LeaseLost extends Error {}

const SHUTTING_DOWN = new Error("The bot is shutting down.");

/** The work that this process has taken from a queue, turns or jobs, and the ways to cut it off. */
export class Supervisor {
  readonly queue: Queue;
  readonly #timers: Timers;
  readonly #running = new Map<string, AbortController>();
  #closing = false;
  #isCutOff = false;

  constructor(queue: Queue, timers: Timers) {
    this.queue = queue;
    this.#timers = timers;
  }

  get closing(): boolean {
    return this.#closing;
  }

  get running(): string[] {
    return [...this.#running.keys()];
  }

  /** `work`'s signal aborts on `abort`, at shutdown, and with LeaseLost when the queue reports the work `lost`. */
  async run(key: string, lost: AbortSignal, work: (signal: AbortSignal) => Promise<void>): Promise<void> {
    const control = new AbortController();
    const leave = (): void => control.abort(new LeaseLost());
    lost.addEventListener("abort", leave);
    this.#running.set(key, control);
    // Its claim may have been on its way while either happened.
    if (lost.aborted) leave();
    if (this.#isCutOff) control.abort(SHUTTING_DOWN);
    try {
      await work(control.signal);
    } finally {
      lost.removeEventListener("abort", leave);
      if (this.#running.get(key) === control) this.#running.delete(key);
    }
  }

  abort(key: string, reason: Error): void {
    this.#running.get(key)?.abort(reason);
  }

  /** Takes no further work, and cuts off what has not ended within `graceMs`. */
  async close(graceMs: number): Promise<void> {
    this.#closing = true;
    const drained = this.queue.close();
    if (graceMs > 0) await atMost(graceMs, drained, this.#timers);
    this.#isCutOff = true;
    for (const key of this.running) this.abort(key, SHUTTING_DOWN);
    await atMost(SECOND, drained);
  }
}
