/** Milliseconds since the epoch. */
export type Clock = () => number;

export const SECOND = 1000;
export const MINUTE = 60 * SECOND;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

/** Moments as people in one time zone read them. */
export class Calendar {
  readonly timeZone: string;
  readonly #format: Intl.DateTimeFormat;
  #words: { date: Intl.DateTimeFormat; distance: Intl.RelativeTimeFormat } | undefined;

  constructor(timeZone: string) {
    this.timeZone = timeZone;
    this.#format = new Intl.DateTimeFormat("en-US", {
      timeZone,
      weekday: "long",
      year: "numeric",
      month: "2-digit",
      day: "2-digit",
      hour: "2-digit",
      minute: "2-digit",
      hourCycle: "h23",
    });
  }

  /** Such as `2027-03-28`. */
  day(at: number): string {
    const { year, month, day } = this.#parts(at);
    return `${year}-${month}-${day}`;
  }

  /** Such as `Sunday 2027-03-28 09:00`. */
  moment(at: number): string {
    const { weekday, year, month, day, hour, minute } = this.#parts(at);
    return `${weekday} ${year}-${month}-${day} ${hour}:${minute}`;
  }

  /** Such as `Sunday, 28 March 2027 at 09:00 (Europe/Lisbon), in 3 days`. */
  inWords(at: number, now: number): string {
    const { timeZone } = this;
    this.#words ??= {
      date: new Intl.DateTimeFormat("en-GB", { timeZone, dateStyle: "full", timeStyle: "short" }),
      distance: new Intl.RelativeTimeFormat("en"),
    };
    const { date, distance } = this.#words;
    const units = [
      ["day", DAY],
      ["hour", HOUR],
      ["minute", MINUTE],
    ] as const;
    const [unit, length] = units.find(([, ms]) => Math.abs(at - now) >= 2 * ms) ?? ["second", SECOND];
    return `${date.format(at)} (${timeZone}), ${distance.format(Math.round((at - now) / length), unit)}`;
  }

  #parts(at: number): Record<string, string> {
    return Object.fromEntries(this.#format.formatToParts(at).map((part) => [part.type, part.value]));
  }
}

/** A length of time, such as "3 min 20 s". */
export function inShort(ms: number): string {
  const seconds = Math.round(ms / SECOND);
  const [minutes, rest] = [Math.floor(seconds / 60), seconds % 60];
  return [minutes > 0 && `${minutes} min`, (rest > 0 || minutes === 0) && `${rest} s`].filter(Boolean).join(" ");
}
