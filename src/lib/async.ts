import { setImmediate } from "node:timers/promises";
import { realTimers, type Timers } from "./timers.ts";

/** Settles like `work`, or rejects as soon as `signal` aborts, for work that may ignore the signal. */
export function untilAborted<T>(work: Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort, { once: true });
    work.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

/** Waits for `work`, but no longer than `ms`. The work itself goes on. */
export async function atMost(ms: number, work: Promise<unknown>, timers: Timers = realTimers): Promise<void> {
  const timeUp = Promise.withResolvers<void>();
  const cancel = timers.after(ms, timeUp.resolve);
  await Promise.race([work, timeUp.promise]).finally(cancel);
}

/** As `AbortSignal.timeout`. Node never frees a signal that combines one of those, once it is combined again. */
export function deadline(ms: number): { signal: AbortSignal } & Disposable {
  const control = new AbortController();
  return { signal: control.signal, [Symbol.dispose]: realTimers.after(ms, () => control.abort()) };
}

/** Loads on first use and keeps the result. A failed load is tried again at the next use. */
export function lazy<T>(load: () => Promise<T>): (() => Promise<T>) & { loaded(): Promise<T> | undefined } {
  let loading: Promise<T> | undefined;
  const get = (): Promise<T> => {
    loading ??= load().catch((error: unknown) => {
      loading = undefined;
      throw error;
    });
    return loading;
  };
  return Object.assign(get, { loaded: () => loading });
}

/**
 * Lets those who wait on it go on in order, one in each round of the event loop. Requests leave only between rounds,
 * so without it the first of a crowd would wait for the work of the last.
 */
export function onePerTick(): () => Promise<void> {
  let last = Promise.resolve();
  return () => {
    last = last.then(() => setImmediate());
    return last;
  };
}
