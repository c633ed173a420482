import { SECOND } from "./time.ts";
import { type Cancel, realTimers, type Timers } from "./timers.ts";

/** Longer than an agent takes between two steps. */
export const STANDBY_MS = 30 * SECOND;

/**
 * Keeps threads or processes that are slow to start, for a short while after their work. Each goes back only to the
 * scope that it has served, so what one input leaves in it cannot reach an unrelated one.
 */
export class Standby<T extends { dismiss(): unknown }> {
  readonly #most: number;
  readonly #timers: Timers;
  /** By scope, oldest first. */
  readonly #waiting = new Map<string, { worker: T; cancel: Cancel }>();

  constructor(most: number, timers: Timers = realTimers) {
    this.#most = most;
    this.#timers = timers;
  }

  keep(scope: string, worker: T): void {
    this.take(scope)?.dismiss();
    this.#waiting.set(scope, { worker, cancel: this.#timers.after(STANDBY_MS, () => this.take(scope)?.dismiss()) });
    for (const oldest of [...this.#waiting.keys()].slice(0, -this.#most)) this.take(oldest)?.dismiss();
  }

  take(scope: string): T | undefined {
    const found = this.#waiting.get(scope);
    this.#waiting.delete(scope);
    found?.cancel();
    return found?.worker;
  }

  dismissAll(): void {
    for (const scope of this.#waiting.keys()) this.take(scope)?.dismiss();
  }
}
