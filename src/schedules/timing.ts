import { Cron } from "croner";
import { MINUTE } from "../runtime/time.ts";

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
const LONGEST_WAIT_MINUTES = 10 * 366 * 24 * 60;
const MOMENT = /^(\d{4}-\d\d-\d\d)[T ](\d\d:\d\d)(:\d\d)?(?:\.\d+)?(Z|[+-]\d\d:?\d\d)?$/i;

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

/** The first due time after a moment. A time that the clocks skip runs an hour later, and one that they repeat runs once. */
export function nextRun(cron: string, after: number, timeZone: string): number | undefined {
  const job = new Cron(cron, { timezone: timeZone, mode: "5-part" });
  // Asked during the second pass of a repeated hour, Croner may give a time in the first.
  return job
    .nextRuns(15, new Date(after))
    .map((run) => run.getTime())
    .find((run) => run > after);
}

function readCron(cron: string, now: number, timeZone: string): Timing {
  let runs: Date[];
  try {
    if (!/^(@\w+|\S+(\s+\S+){4})$/.test(cron) || cron.includes(":")) throw new Error("it does not have five fields");
    runs = new Cron(cron, { utcOffset: 0, mode: "5-part" }).nextRuns(300, new Date(now));
  } catch (cause) {
    throw new Error(`The cron cannot be read: ${(cause as Error).message}. Write it like "30 9 * * 1-5".`, { cause });
  }
  if (runs.some((run, index) => index > 0 && run.getTime() - (runs[index - 1]?.getTime() ?? 0) < SHORTEST_GAP)) {
    throw new Error("Repeats must be at least five minutes apart.");
  }
  const dueAt = nextRun(cron, now, timeZone);
  if (dueAt === undefined) throw new Error("That cron never comes due.");
  return { dueAt, cron };
}

function readMoment(at: string, now: number, timeZone: string): number {
  const [, day = "", time, seconds = ":00", offset] = MOMENT.exec(at) ?? [];
  const local = `${day}T${time}${seconds}`;
  // Date.parse moves 30 February into March, so the date has to survive the round trip.
  if (new Date(`${local}Z`).toJSON()?.slice(0, 10) !== day)
    throw new Error('Write at like "2027-03-28T09:00", with a real date.');
  const dueAt = offset
    ? Date.parse(local + offset.toUpperCase())
    : new Cron(local, { timezone: timeZone }).getOnce()?.getTime();
  if (!dueAt || dueAt <= now) throw new Error(`${at} is in the past.`);
  return dueAt;
}
