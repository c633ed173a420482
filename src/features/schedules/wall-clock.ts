import { DAY } from "../../lib/time.ts";

/** The clocks of a time zone. A reading is what they show, counted as if it were a moment in UTC. */
export class WallClock {
  readonly #format: Intl.DateTimeFormat;

  constructor(timeZone: string) {
    // Swedish writes a moment as ISO 8601 does.
    this.#format = new Intl.DateTimeFormat("sv-SE", { timeZone, dateStyle: "short", timeStyle: "medium" });
  }

  /** To the second. */
  readingAt(moment: number): number {
    return Date.parse(`${this.#format.format(moment).replace(" ", "T")}Z`);
  }

  /** Of a reading that comes twice, the first. One that is skipped gets the moment it would have had but for the skip. */
  momentOf(reading: number): number {
    const byOffsetAt = (moment: number): number => reading - (this.readingAt(moment) - moment);
    const [before, after] = [byOffsetAt(reading - DAY), byOffsetAt(reading + DAY)];
    return [before, after].find((moment) => this.readingAt(moment) === reading) ?? before;
  }
}
