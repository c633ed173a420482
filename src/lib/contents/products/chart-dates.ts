// Years, dates and the names of months and days in a chart's data.
import type { Spec } from "./chart-spec.ts";
import { passOver, type Use } from "./chart-uses.ts";
import { isBlank } from "./csv.ts";
import { quote } from "./product.ts";

const LOCAL_DATE = /^(\d\d?)([./-])(\d\d?)\2(\d{4})( \d.*)?$/;
const YEAR = /year|^(yr|fy)$|date|season|jahr|jaar|année|año|ano$|год|年/i;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");

/** Whether a field that is drawn as amounts holds years. A transform may take it for either. */
export function holdsYears({ channel, field, values }: Use): boolean {
  return values.every(isYear) && (!channel || YEAR.test(field) || (channel === "x" && isYearly(values)));
}

/** As an amount, a year is written 2,024 on an axis that may start at 0. */
export function showAsYears({ channel, definition, field }: Use): string[] {
  if (!["x", "y", "color"].includes(channel) || definition.aggregate) return [];
  const guide = channel === "color" ? "legend" : "axis";
  if (definition[guide] !== null) definition[guide] = { format: "d", tickMinStep: 1, ...(definition[guide] as Spec) };
  definition.scale = { zero: false, ...(definition.scale as Spec) };
  return [`The numbers in ${field} were read as years.`];
}

export function readDates(use: Use, hasBars: boolean): string[] {
  const { definition, field, rows, values, isFiltered } = use;
  const problem = "which is no clear date; write 2027-03-28, make the field ordinal";
  if (values.some(isYear) && !values.some((value) => !isYear(value) && isDate(value))) {
    const notes = passOver(
      use,
      values.filter((value) => !isYear(value)),
      problem,
    );
    if (definition.title === undefined) definition.title = field;
    // A filter would compare its years with milliseconds.
    if (isFiltered) Object.assign(definition, { type: "ordinal", timeUnit: undefined });
    else {
      for (const row of rows) if (!isBlank(row[field])) row[field] = String(row[field]);
      // On a time axis a bar spans its year, and the next year's label stands under its end.
      if (hasBars) definition.type = "ordinal";
      definition.timeUnit ??= "year";
    }
    return [`The numbers in ${field} were read as years.`, ...notes];
  }
  const dates = localDates(values);
  for (const row of rows) if (dates.has(row[field])) row[field] = dates.get(row[field]);
  // 2010/11 and 2011/12 are seasons, not November and December.
  const isSeason = (value: unknown): boolean => {
    const [, year, next] = /^\d\d(\d\d)[-/](\d\d)$/.exec(String(value)) ?? [];
    return Number(next) === Number(year) + 1;
  };
  const unclear = values.every(isSeason) ? values : values.filter((value) => !isDate(dates.get(value) ?? value));
  const [text, date] = dates.entries().next().value ?? [];
  const read = text ? [`The dates in ${field} were read as in ${quote(text)} for ${date}.`] : [];
  return [...read, ...passOver(use, unclear, problem)];
}

/** Dates such as 28.03.2027 or 3/28/2027 in ISO's order, if the column shows whether the day comes first. */
function localDates(values: unknown[]): Map<unknown, string> {
  const found = values.flatMap((value) => {
    const [, first = "", mark, second = "", year, time] = LOCAL_DATE.exec(String(value)) ?? [];
    return year ? { value, first, mark, second, year, time } : [];
  });
  const isDayFirst = found.some(({ first, mark }) => mark === "." || Number(first) > 12);
  if (isDayFirst === found.some(({ second }) => Number(second) > 12)) return new Map();
  return new Map(
    found.map(({ value, first, second, year, time }) => {
      const parts = (isDayFirst ? [second, first] : [first, second]).map((part) => part.padStart(2, "0"));
      return [value, `${year}-${parts.join("-")}${time ?? ""}`];
    }),
  );
}

/** `Date.parse` alone finds a date in "Week 1", and takes 03/04/2027 for March. */
function isDate(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) >= 1e10 || value === 0;
  const text = String(value);
  const hasMonth = text.split(/[^a-z]+/i).some((word) => placeIn(MONTHS, word) >= 0);
  return (/^\d{4}($|[-/]\d)/.test(text) || (hasMonth && /\d{4}/.test(text))) && !Number.isNaN(Date.parse(text));
}

/** Undefined unless all the labels are months, or all weekdays. */
export function inCalendarOrder(labels: string[]): string[] | undefined {
  return byCalendar(labels, MONTHS) ?? byCalendar(labels, WEEKDAYS);
}

function byCalendar(labels: string[], names: string[]): string[] | undefined {
  const places = labels.map((label) => {
    const [, name = "", year = 0] = /^([a-z]+)\.?(?:[\s,'’-]+(\d{4}))?$/i.exec(label.trim()) ?? [];
    return placeIn(names, name) < 0 ? Number.NaN : Number(year) * names.length + placeIn(names, name);
  });
  if (places.some(Number.isNaN)) return undefined;
  // Rows that run from November to February are in order already.
  const steps = places.slice(1).map((place, index) => (place - (places[index] ?? 0) + names.length) % names.length);
  if (places.every((place) => place < names.length) && steps.every((step) => step <= names.length / 4)) return labels;
  return labels.toSorted((a, b) => (places[labels.indexOf(a)] ?? 0) - (places[labels.indexOf(b)] ?? 0));
}

function placeIn(names: string[], word: string): number {
  return word.length < 3 ? -1 : names.findIndex((name) => name.startsWith(word.toLowerCase()));
}

function isYear(value: unknown): boolean {
  return /^[12]\d{3}$/.test(String(value));
}

/** Recent years that follow each other, whatever their field is called. */
function isYearly(values: unknown[]): boolean {
  const years = values.map(Number).sort();
  return (
    years.length > 1 && years.every((year, at) => year > 1800 && year < 2200 && year - (years[at - 1] ?? year) <= 10)
  );
}
