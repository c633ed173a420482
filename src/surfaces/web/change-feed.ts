import { sql } from "kysely";
import type { Core } from "../../core/core.ts";
import type { Cancel } from "../../lib/timers.ts";

const POLL_EVERY = 250;
const NEWEST_POSTS = 500;

/**
 * Tells open pages that something has changed, and they read their view again: nothing can be missed or doubled.
 * It looks in the database, since on SQLite no signal comes from the bot's process.
 */
export function changeFeed({ store, team, calendar, clock, timers, log }: Core): (listener: () => void) => Cancel {
  const listeners = new Set<() => void>();
  let cancel: Cancel | undefined;
  let last = "";
  let isPolling = false;

  async function poll(): Promise<void> {
    if (isPolling) return;
    isPolling = true;
    try {
      const { rows } = await sql`select
        (select max(id) from inbox) as inputs, (select max(id) from entries) as entries,
        (select max(id) from turns) as turns, (select count(*) from turns where ended_at is null) as running,
        (select count(*) from inbox where turn is null) as waiting,
        (select count(*) from cards where outcome is null) as cards,
        (select count(*) from jobs where state in ('waiting', 'running')) as jobs,
        (select count(*) from schedules) as schedules, (select max(id) from outbox) as posts,
        (select sum(version + delivered) from outbox
          where id > (select max(id) from outbox) - ${NEWEST_POSTS}) as edits,
        (select sum(calls + usd) from ledger where day = ${calendar.day(clock())}) as spent`.execute(store.db);
      const state = JSON.stringify([rows, await team.version()]);
      if (state !== last) for (const listener of listeners) listener();
      last = state;
    } catch (error) {
      log.debug({ err: error }, "the console could not look for changes");
    } finally {
      isPolling = false;
    }
  }

  return (listener) => {
    if (listeners.size === 0) cancel = timers.every(POLL_EVERY, () => void poll());
    listeners.add(listener);
    return () => {
      if (listeners.delete(listener) && listeners.size === 0) cancel?.();
    };
  };
}
