import { Cron } from "croner";
import { momentIn, wallClock } from "../../lib/local-time.ts";
import { HOUR, MINUTE } from "../../lib/time.ts";

export interface When {
  in_minutes?: number;
  at?: string;
  cron?: string;
}

export interface Timing {
  dueAt: number;
  cron?: string;
}

const SHORTEST_GAP = 5 * MINUTE;
/** More than a day's worth at the shortest gap, so that the gap over midnight is seen too. */
const RUNS_CHECKED = 300;
/** No zone moves its clocks further for the summer. */
const LARGEST_CHANGE = 2 * HOUR;
const EVERY_HOUR = /^(@hourly|\S+\s+(\*|\*\/1|0-23)\s)/;
const LONGEST_WAIT_MINUTES = 10 * 366 * 24 * 60;

/** Throws, naming the fix, unless exactly one way of saying when is given and it lies ahead. */
export function readWhen({ in_minutes, at, cron }: When, now: number, timeZone: string): Timing {
  if ([in_minutes, at, cron].filter((given) => given !== undefined).length !== 1) {
    throw new Error("Give exactly one of in_minutes, at and cron.");
  }
  if (cron !== undefined) return readCron(cron.trim(), now, timeZone);
  if (at !== undefined) return { dueAt: readMoment(at.trim(), now, timeZone) };
  if (!in_minutes || in_minutes < 0 || in_minutes > LONGEST_WAIT_MINUTES) {
    throw new Error("in_minutes must be above 0, and at most ten years.");
  }
  return { dueAt: now + Math.round(in_minutes * MINUTE) };
}

/**
 * The first due time after a moment. A job for every hour keeps its pace through a change of the clocks. Any other
 * names times of day, and each comes due once: Croner by itself would drop some that are skipped and double others.
 */
export function nextRun(cron: string, after: number, timeZone: string): number | undefined {
  if (EVERY_HOUR.test(cron)) {
    return new Cron(cron, { timezone: timeZone, mode: "5-part" }).nextRun(new Date(after))?.getTime();
  }
  const clock = wallClock(timeZone);
  // Around a change, readings on both sides of the present one may lie ahead, and not in their own order.
  const readings = readingsOf(cron, clock.readingAt(after) - LARGEST_CHANGE, (2 * LARGEST_CHANGE) / SHORTEST_GAP + 2);
  const ahead = readings.map((reading) => clock.momentOf(reading)).filter((moment) => moment > after);
  return ahead.length > 0 ? Math.min(...ahead) : undefined;
}

/** The next readings of a clock that fit the pattern. */
function readingsOf(cron: string, after: number, amount: number): number[] {
  const job = new Cron(cron, { utcOffset: 0, mode: "5-part" });
  return job.nextRuns(amount, new Date(after)).map((run) => run.getTime());
}

function readCron(cron: string, now: number, timeZone: string): Timing {
  let runs: number[];
  try {
    if (!/^(@\w+|\S+(\s+\S+){4})$/.test(cron) || cron.includes(":")) throw new Error("it does not have five fields");
    runs = readingsOf(cron, now, RUNS_CHECKED);
  } catch (cause) {
    throw new Error(`The cron cannot be read: ${(cause as Error).message}. Write it like "30 9 * * 1-5".`, { cause });
  }
  if (runs.some((run, index) => run - (runs[index - 1] ?? -Infinity) < SHORTEST_GAP)) {
    throw new Error("Repeats must be at least five minutes apart.");
  }
  const dueAt = nextRun(cron, now, timeZone);
  if (dueAt === undefined) throw new Error("That cron never comes due.");
  return { dueAt, cron };
}

function readMoment(at: string, now: number, timeZone: string): number {
  const dueAt = at.includes(":") ? momentIn(at, timeZone) : undefined;
  if (dueAt === undefined) throw new Error('Write at like "2027-03-28T09:00", with a real date.');
  if (dueAt <= now) throw new Error(`${at} is in the past.`);
  return dueAt;
}
