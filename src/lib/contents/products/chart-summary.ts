// A model cannot see its chart, so it is told what Vega really drew, after every transform.
import type * as vega from "vega";
import { count } from "../../text/words.ts";
import { fieldOf, isObject, partsOf, type Spec } from "./chart-spec.ts";
import { isBlank } from "./csv.ts";
import { quote } from "./product.ts";

interface Mark {
  role?: string;
  items?: { datum?: Spec; items?: Mark[] }[];
}

const MOST_LABELS = 12;
const MOST_FIELDS = 12;
/** In milliseconds. A "date" this early was a year or some other count. */
const EARLIEST = 1e8;

/** A line for each field that is drawn, with its range or its labels. */
export function describe(spec: Spec, compiled: vega.Spec, view: vega.View): string[] {
  const drawn = rowsUnder((view.scenegraph() as unknown as { root: Mark }).root);
  // The text that Vega-Lite gives screen readers names each field as it is after aggregating, and formats dates.
  const spoken = partsOf(compiled.marks)
    .map(({ description }) => (description as Spec | undefined)?.signal)
    .join();
  const named = (pattern: RegExp): string[] =>
    [...spoken.matchAll(pattern)].flatMap(([, field]) => fieldOf({ field }) ?? []);
  const dates = named(/(?:time|utc)Format\(datum\["(.*?)"\]/g);
  const facets = partsOf(spec)
    .flatMap(({ row, column, facet }) => [row, column, facet])
    .filter(isObject)
    .flatMap((part) => (part.timeUnit ? [] : (fieldOf(part) ?? [])));
  const lines = [...new Set([...named(/datum\["(.*?)"\]/g), ...facets])].flatMap((field) => {
    const all = [...new Set(drawn.map((row) => row[field]))];
    const values = all.filter((value) => !isBlank(value));
    if (values.length === 0) return [];
    const blanks = all.includes(null) ? ", and rows with none" : "";
    return `${field.replace(/^(__|year_)/, "")}: ${rangeOf(field, values, dates.includes(field))}${blanks}`;
  });
  return lines.slice(0, MOST_FIELDS);
}

function rowsUnder({ role, items = [] }: Mark): Spec[] {
  return items.flatMap(
    ({ datum, items: inner }): Spec[] => inner?.flatMap(rowsUnder) ?? (role === "mark" && datum ? [datum] : []),
  );
}

function rangeOf(field: string, values: unknown[], isDate: boolean): string {
  const numbers = values.map(Number).sort((a, b) => a - b);
  const [least = 0, most = 0] = [numbers[0], numbers.at(-1)];
  if (isDate && numbers.every(Number.isFinite)) {
    if (least >= 0 && most < EARLIEST)
      throw new Error(`${field} holds numbers, which would be drawn as moments in 1970; make the field ordinal`);
    // A unit without a year, such as a month, is set in a year that means nothing.
    const from = /^(utc)?(quarter|month|week|da|hours|minutes)[a-z]*_/.test(field) ? 5 : 0;
    const shown = (time: number): string =>
      new Date(time)
        .toISOString()
        .replace(/(T00:00:00)?\.\d+Z$/, "")
        .slice(from, field.startsWith("year_") ? 4 : undefined);
    return `${shown(least)} to ${shown(most)}`;
  }
  if (values.every((value) => typeof value === "number"))
    return [...new Set([least, most])].map((number) => Number(number.toPrecision(12))).join(" to ");
  const labels = values.slice(0, MOST_LABELS).map(quote).join(", ");
  return values.length > MOST_LABELS ? `${count(values.length, "label")}, from ${labels}` : labels;
}
