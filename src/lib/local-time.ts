// From dates and times as people in a time zone write them to moments.
import { cut } from "./text/words.ts";
import { type Calendar, DAY } from "./time.ts";

/** From `since` up to, and without, `before`. Either end may be open. */
export interface Period {
  since?: number;
  before?: number;
}

const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)?(Z|[+-][01]\d:?[0-5]\d)?)?$/i;

/** A date alone means the start of that day. Undefined for anything but a real date in ISO order. */
export function momentIn(written: string, timeZone: string): number | undefined {
  const [, day = "", time = "00:00", seconds = ":00", offset] = MOMENT.exec(written) ?? [];
  const local = `${day}T${time}${seconds}`;
  // Date.parse moves 30 February into March, so the date has to survive the round trip.
  if (new Date(`${local}Z`).toJSON()?.slice(0, 10) !== day) return undefined;
  if (offset) return Date.parse(local + offset.toUpperCase());
  const reading = Date.parse(`${local}Z`);
  const fraction = reading % 1000;
  return wallClock(timeZone).momentOf(reading - fraction) + fraction;
}

/** Reads a tool's `since` and `before`. Throws, naming the fix, if they are no dates or leave no time between them. */
export function readPeriod(written: { since?: string; before?: string }, calendar: Calendar, now: number): Period {
  const today = calendar.day(now);
  const days = new Map(Object.entries({ today, yesterday: new Date(Date.parse(today) - DAY).toJSON().slice(0, 10) }));
  const [since, before] = (["since", "before"] as const).map((end) => {
    const text = written[end]?.trim();
    const moment = text ? momentIn(days.get(text.toLowerCase()) ?? text, calendar.timeZone) : undefined;
    if (text && moment === undefined) {
      throw new Error(`${end} is not a date: "${cut(text, 40)}". Write it like ${today} or ${today}T09:00.`);
    }
    return moment;
  });
  if (since !== undefined && before !== undefined && since >= before) {
    throw new Error("before must be later than since. For one whole day, give the next day as before.");
  }
  return { since, before };
}

/** The clocks of a time zone. A reading is what they show, to the second, counted as if it were a moment in UTC. */
export function wallClock(timeZone: string): { readingAt(moment: number): number; momentOf(reading: number): number } {
  // Swedish writes a moment as ISO 8601 does.
  const format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  const readingAt = (moment: number): number => Date.parse(`${format.format(moment).replace(" ", "T")}Z`);
  /** Of a reading that comes twice, the first. One that is skipped gets the moment it would have had but for the skip. */
  function momentOf(reading: number): number {
    const byOffsetAt = (moment: number): number => reading - (readingAt(moment) - moment);
    const [before, after] = [byOffsetAt(reading - DAY), byOffsetAt(reading + DAY)];
    return [before, after].find((moment) => readingAt(moment) === reading) ?? before;
  }
  return { readingAt, momentOf };
}
