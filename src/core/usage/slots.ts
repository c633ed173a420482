import pLimit, { type LimitFunction } from "p-limit";
import { untilAborted } from "../../lib/async.ts";

/**
 * How many calls each provider gets at once. A conversation asks for one call at a time, so first come, first served
 * is fair between them.
 */
export class Slots {
  readonly #atOnce: number;
  readonly #byProvider = new Map<string, LimitFunction>();

  constructor(atOnce: number) {
    this.#atOnce = atOnce;
  }

  hasFree(provider: string): boolean {
    const { activeCount = 0, pendingCount = 0 } = this.#byProvider.get(provider) ?? {};
    return activeCount + pendingCount < this.#atOnce;
  }

  /**
   * Waits for one of the provider's slots, and gives the function that frees it. Calls in the `background` first queue
   * among themselves, for one slot fewer, so a person's call never waits behind a line of them.
   */
  async take(provider: string, signal: AbortSignal, background = false): Promise<() => void> {
    if (!background) return this.#take(provider, this.#atOnce, signal);
    const leaveLine = await this.#take(`${provider} background`, Math.max(1, this.#atOnce - 1), signal);
    const release = await this.#take(provider, this.#atOnce, signal).catch((reason: unknown) => {
      leaveLine();
      throw reason;
    });
    return () => {
      release();
      leaveLine();
    };
  }

  async #take(line: string, atOnce: number, signal: AbortSignal): Promise<() => void> {
    const limit = this.#byProvider.get(line) ?? pLimit(atOnce);
    this.#byProvider.set(line, limit);
    const granted = Promise.withResolvers<void>();
    const released = Promise.withResolvers<void>();
    void limit(() => {
      granted.resolve();
      return released.promise;
    });
    await untilAborted(granted.promise, signal).catch((reason: unknown) => {
      released.resolve();
      throw reason;
    });
    return released.resolve;
  }
}
