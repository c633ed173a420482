// `date` on top of just-bash's, which knows the time zones but no arithmetic and few of the formats.
import { readFile } from "node:fs/promises";
import { ZONES } from "./bridge.ts";
import { failure, parseOptions, type Tool, Unsupported } from "./tool.ts";

const SECONDS = { sec: 1, second: 1, min: 60, minute: 60, hour: 3600 } as Record<string, number>;
const DAYS = { day: 1, week: 7, fortnight: 14 } as Record<string, number>;
const MONTHS = { month: 1, year: 12 } as Record<string, number>;
const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
const STEP =
  /(?:([+-]\s*|(?<![\d:/-]))(\d+)\s*|\b(next|last|this)\s+)?(?<![a-z])(sec(?:ond)?|min(?:ute)?|hour|day|week|fortnight|month|year)s?\b(\s+ago)?/g;
const WEEKDAY = /\b(?:(next|last|this)\s+)?(sun|mon|tue|wed|thu|fri|sat)(?:s|nes|rs|ur)?(?:day)?\b,?/;
const CLOCK =
  /(?:t|\b)(\d\d?)(?::(\d\d)(?::(\d\d(?:\.\d+)?))?\s*([ap]m)?|\s*([ap]m))\s*(z\b|utc\b|gmt\b|[+-]\d\d:?\d\d)?/;
const DATE = /^(\d{4}[-/]\d\d?[-/]\d\d?|\d\d?\/\d\d?\/\d{4}|[a-z]{3,9} \d\d?,? \d{4}|\d\d?[ -][a-z]{3,9}[ -]\d{4})$/;
const ISO = { date: "%F", hours: "%FT%H%:z", minutes: "%FT%R%:z", seconds: "%FT%T%:z" };

/** Has just-bash's date format a time that it can read. */
type Show = (time: string, format: string) => Promise<string>;

export const date: Tool = async (args, { fs, cwd, env }, run) => {
  const { options, operands } = parseOptions(args, "dr", "I");
  let format = "%a %b %e %T %Z %Y";
  let time = "now";
  let zone = env.get("TZ") || "UTC";
  for (const [name, value = ""] of options) {
    if (name === "-d" || name === "--date") time = value || (operands.shift() ?? "");
    else if (name === "-r") time = `@${(await fs.stat(fs.resolvePath(cwd, value))).mtime.getTime() / 1000}`;
    else if (name === "-u" || name === "--utc") zone = "UTC";
    else if (name === "-R") format = "%a, %d %b %Y %T %z";
    else if (/^-(I|-iso-8601)$/.test(name))
      format = Object.entries(ISO).find(([unit]) => unit.startsWith(value))?.[1] ?? "%!";
    else throw new Unsupported(`${name} is not supported`);
  }
  if (operands.some((word) => !word.startsWith("+"))) return failure(`date: invalid date '${operands.join(" ")}'`);
  // It throws for a zone that just-bash would take for UTC.
  new Intl.DateTimeFormat("en", { timeZone: zone });
  const show: Show = async (at, as) =>
    (
      await run([
        ...(zone === "UTC" ? ["-u"] : []),
        "-d",
        zone === "UTC" && !at.startsWith("@") ? `${at}Z` : at,
        `+${as}`,
      ])
    ).stdout.slice(0, -1);

  const seconds = await read(time.toLowerCase(), show);
  if (Number.isNaN(seconds)) return failure(`date: invalid date '${time}'`);
  const pieces = (operands[0]?.slice(1) ?? format).split(/(%[-_0^]?\d*:?.)/s);
  let stdout = "";
  for (const [index, piece] of pieces.entries()) stdout += index % 2 ? await expand(piece, seconds, zone, show) : piece;
  return { stdout: `${stdout}\n`, stderr: "", exitCode: 0 };
};

/** Gives seconds since 1970. Days and months are counted on the calendar, and hours on the clock. */
async function read(given: string, show: Show): Promise<number> {
  if (given.startsWith("@")) return Number(given.slice(1));
  const now = Date.now() / 1000;
  let [months, days, seconds] = [0, 0, 0];
  const clock = CLOCK.exec(given);
  const weekday = WEEKDAY.exec(given);
  const day = given
    .replace(CLOCK, " ")
    .replace(WEEKDAY, " ")
    .replace(/\b(now|today)\b/, "")
    .replace("yesterday", "last day")
    .replace("tomorrow", "next day")
    .replace(STEP, (_, sign = "", digits, word, unit: string, ago) => {
      const count =
        Number(digits ?? { last: -1, this: 0 }[word as string] ?? 1) * (sign.startsWith("-") !== Boolean(ago) ? -1 : 1);
      months += count * (MONTHS[unit] ?? 0);
      days += count * (DAYS[unit] ?? 0);
      seconds += count * (SECONDS[unit] ?? 0);
      return "";
    })
    .trim()
    .replace(/^(\d{4})(\d\d)(\d\d)$/, "$1-$2-$3");
  // GNU date takes a signed number after a time for its zone.
  if ((day && !DATE.test(day)) || /:\d\d\s*[+-]\s*\d{1,2}\s*[a-z]/.test(given)) {
    throw new Unsupported(`'${given}' is not understood; write it as in '2026-03-01 14:30 3 days ago'`);
  }
  if (!day && !clock && !weekday && !months && !days) return now + seconds;

  const wall = new Date(
    day ? `${day.replaceAll("-", /[a-z]/.test(day) ? " " : "/")} UTC` : await show(`@${Math.floor(now)}`, "%FT%TZ"),
  );
  // The day of the month is the last short number. One that does not exist would run over into the next month.
  if (day && Number(day.match(/\b\d\d?\b/g)?.at(-1)) !== wall.getUTCDate()) return Number.NaN;
  const [, hour = 0, minute = 0, second = 0, half, bareHalf, offset] = clock ?? [];
  const hours = (half ?? bareHalf) ? (Number(hour) % 12) + ((half ?? bareHalf) === "pm" ? 12 : 0) : Number(hour);
  if (hours > 23 || Number(minute) > 59 || Number.isNaN(wall.getTime())) return Number.NaN;
  if (clock || weekday) wall.setUTCHours(hours, Number(minute), Number(second));
  if (weekday && !day) {
    const ahead = (WEEKDAYS.indexOf(weekday[2] ?? "") - wall.getUTCDay() + 7) % 7;
    days += weekday[1] === "last" ? ahead - 7 : weekday[1] === "next" ? ahead || 7 : ahead;
  }
  wall.setUTCMonth(wall.getUTCMonth() + months, wall.getUTCDate() + days);
  const local = wall.toISOString().slice(0, 19);
  return (
    seconds + (offset ? Date.parse(local + offset.replace(/^[a-z]+/, "Z")) / 1000 : Number(await show(local, "%s")))
  );
}

async function expand(directive: string, seconds: number, zone: string, show: Show): Promise<string> {
  const [, flag, width, colon, letter = ""] = /^%([-_0^]?)(\d*)(:?)(.)$/s.exec(directive) ?? [];
  if (letter === "N")
    return (seconds % 1)
      .toFixed(3)
      .slice(2)
      .padEnd(9, "0")
      .slice(0, Number(width) || 9);
  const text = await show(`@${Math.floor(seconds)}`, `%${letter}`);
  if (width || text === `%${letter}`) throw new Unsupported(`the format ${directive} is not supported`);
  if (letter === "Z" && /^GMT./.test(text)) return abbreviate(zone, await show(`@${Math.floor(seconds)}`, "%z"));
  if (colon) return text.replace(/\d\d$/, ":$&");
  if (flag === "^") return text.toUpperCase();
  return flag
    ? text.replace(/^[0 ]+(?=\d)/, (padding) => (flag === "-" ? "" : flag === "_" ? " " : "0").repeat(padding.length))
    : text;
}

/** A zone's file ends with its names, as in `CET-1CEST`. A time that has no name goes by its offset. */
async function abbreviate(zone: string, offset: string): Promise<string> {
  const rules = await readFile(`${ZONES}/${zone}`, "latin1").catch(() => "");
  const [, standard, west = "", minutes = "00", summer] =
    /\n([A-Z]+)(-?\d+)(?::(\d\d))?([A-Z]+)?.*\n$/i.exec(rules) ?? [];
  const shift = Math.abs(Number(offset) + Number(west + minutes));
  return (shift === 0 && standard) || (shift === 100 && summer) || offset.replace(/00$/, "");
}
