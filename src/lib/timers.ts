/** Stops a timer. It does nothing once the timer is over. */
export type Cancel = () => void;

/** What the bot waits with. Like the `Clock`, it is a parameter, so that a test can move time. */
export interface Timers {
  after(ms: number, fire: () => void): Cancel;
  every(ms: number, fire: () => void): Cancel;
}

export const realTimers: Timers = {
  after(ms, fire) {
    const timer = setTimeout(fire, ms);
    return () => clearTimeout(timer);
  },
  every(ms, fire) {
    const timer = setInterval(fire, ms);
    return () => clearInterval(timer);
  },
};

/** Resolves after `ms`, or as soon as `signal` aborts. */
export function sleep(timers: Timers, ms: number, signal?: AbortSignal): Promise<void> {
  if (signal?.aborted) return Promise.resolve();
  return new Promise((resolve) => {
    const cancel = timers.after(ms, wake);
    signal?.addEventListener("abort", wake);
    function wake(): void {
      cancel();
      signal?.removeEventListener("abort", wake);
      resolve();
    }
  });
}
