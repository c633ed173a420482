import { atMost } from "../../lib/async.ts";
import type { Log } from "../../lib/log.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { sleep, type Timers } from "../../lib/timers.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

const FREE_STARTS = 10;
/** Discord resets a token after 1000 logins in a day, which is one every 86 seconds. */
const STEADY_AFTER = 2 * MINUTE;

/** How long to wait before logging in, after so many runs in a row that ended early and uncleanly. */
export function backOff(uncleanStarts: number): number {
  return uncleanStarts < FREE_STARTS ? 0 : Math.min(10 * SECOND * 2 ** (uncleanStarts - FREE_STARTS), 5 * MINUTE);
}

/** Counts a start as unclean until the run has lasted, or has shut down properly. */
export function crashLoopGuard(store: Store, log: Log, timers: Timers) {
  const count = new Setting<number>(store, "uncleanStarts");
  let loggedIn = false;

  async function beforeLogin(): Promise<void> {
    const unclean = (await count.get()) ?? 0;
    const wait = backOff(unclean);
    if (wait > 0) {
      log.warn(
        `crash loop: ${unclean} quick unclean starts in a row. Backing off: waiting ${wait / SECOND} s to log in, since 1000 logins a day reset the token.`,
      );
      await sleep(timers, wait);
    }
    await count.set(unclean + 1);
    loggedIn = true;
    timers.after(STEADY_AFTER, () => void clear());
  }

  /** A database that is down or full neither holds up a shutdown nor fails it. The start then stays counted. */
  async function clear(): Promise<void> {
    if (!loggedIn) return;
    const warn = (error: unknown): void => log.warn({ err: error }, "the count of unclean starts was not reset");
    await atMost(SECOND / 2, count.set(0).catch(warn));
  }

  return { beforeLogin, clear };
}
