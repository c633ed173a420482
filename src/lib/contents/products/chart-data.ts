// Vega drops rows that it cannot read, takes a year for milliseconds and sorts months by the alphabet, all in silence.
import { count, cut } from "../../text/words.ts";
import { isObject, partsOf, type Spec } from "./chart-spec.ts";

/** A field of the data, where an encoding channel or a transform uses it. */
interface Use {
  channel: string;
  definition: Spec;
  field: string;
  rows: Spec[];
  /** Distinct, in the order of the rows, and without blanks. */
  values: unknown[];
}

const AMOUNT = /^([-+−]?)((?:[A-Z]{1,2})?\p{Sc}?)\s?([-−]?)([1-9]\d{0,2}(?:[,\s'’]\d{3})+|\d+)(\.\d+)?\s?(\p{Sc}|%|)$/u;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const POSITIONS = ["x", "y", "xOffset", "yOffset", "row", "column", "facet"];
const COUNTS = ["count", "distinct", "valid", "missing", "values"];

/** Mends the spec and its rows in place, and says how. Throws for values whose meaning is not plain. */
export function mendData(spec: Spec): string[] {
  const uses = usesIn(spec, spec, []);
  const hasBars = partsOf(spec).some(({ mark, type }) => mark === "bar" || type === "bar");
  const notes = uses.flatMap((use) => {
    const { type, timeUnit, aggregate, bin } = use.definition;
    if (use.values.length === 0 || COUNTS.includes(String(aggregate))) return [];
    if (type === "temporal" || timeUnit) return [...readDates(use, hasBars), ...gapsIn(use)];
    if (type === "quantitative" || (!type && (aggregate || bin))) return [...readAmounts(use), ...gapsIn(use)];
    // What a transform or a repeat makes of a field is not known, so only sure amounts are read.
    if (use.channel === "") return use.values.every((value) => amountOf(value)) ? readAmounts(use) : [];
    return putInOrder(use);
  });
  return [...new Set(notes)];
}

function usesIn(view: Spec, root: Spec, inherited: Spec[], shared: Spec = {}): Use[] {
  const { values, name, format } = (view.data ?? {}) as Spec;
  const table = values ?? (root.datasets as Spec | undefined)?.[String(name)];
  const own = Array.isArray(table) && !(format as Spec | undefined)?.parse ? table.filter(isObject) : [];
  const rows = view.data ? own : inherited;
  const use = (channel: string, definition: Spec, field: string): Use => {
    const distinct = new Set(rows.map((row) => row[field]).filter((value) => !isBlank(value)));
    return { channel, definition, field, rows, values: [...distinct] };
  };
  const encoding = { ...(view.encoding as Spec), ...(isObject(view.facet) && { facet: view.facet }) } as Spec;
  const encoded = Object.entries(encoding).flatMap(([channel, definition]) => {
    if (!isObject(definition) || channel === "tooltip") return [];
    // A layer's channel adds to the one that all layers share.
    const { field, type } = { ...(shared[channel] as Spec), ...definition } as Spec;
    if (typeof field !== "string") return [];
    if (type) definition.type = type;
    return [use(channel, definition, field.replace(/\\(.)/g, "$1"))];
  });
  const steps = partsOf([view.transform, view.repeat]).flatMap((part) => Object.values(part));
  const derived = [...new Set(rows.flatMap(Object.keys))]
    .filter((field) => !encoded.some((each) => each.field === field))
    .filter((field) => steps.some((step) => typeof step === "string" && step.includes(field)))
    .map((field) => use("", {}, field))
    .filter(({ values }) => values.some((value) => !isPlainNumber(value)));
  const inner = [view.layer, view.concat, view.hconcat, view.vconcat, view.spec].flat().filter(isObject);
  return [...encoded, ...derived, ...inner.flatMap((each) => usesIn(each, root, rows, { ...shared, ...encoding }))];
}

function readAmounts(use: Use): string[] {
  const { field, rows, values } = use;
  // They stay as they are, since another view may read them as dates.
  if (values.every(isYear)) return showAsYears(use);
  const written = values.filter((value) => !isPlainNumber(value));
  // Beside "1,200", it cannot be told whether "1.200" is a thousand times less.
  const isMixed = written.some((value) => /,\d{3}$/.test(String(value)));
  const unclear = values.find(
    (value) => !amountOf(value) || (typeof value === "string" && isMixed && /^\D*[1-9]\d{0,2}\.\d{3}\D*$/.test(value)),
  );
  if (unclear !== undefined) {
    const problem = `${field} has ${quote(unclear)}, for which it draws nothing or a wrong amount`;
    throw new Error(`${problem}; write plain numbers such as 1200.5, or null for none, or make the field nominal`);
  }
  const units = new Set(written.map((value) => amountOf(value)?.unit).filter(Boolean));
  if (units.size > 1) throw new Error(`${field} mixes ${[...units].join(" and ")}; give plain numbers in one unit`);
  for (const row of rows) if (field in row) row[field] = amountOf(row[field])?.amount ?? null;
  const [first] = written;
  if (first === undefined) return [];
  return [`The texts in ${field} were read as numbers: ${quote(first)} as ${amountOf(first)?.amount}.`];
}

function amountOf(value: unknown): { amount: number; unit: string } | undefined {
  if (isPlainNumber(value)) return { amount: Number(value), unit: "" };
  const [, sign, before = "", lateSign, whole, fraction = "", after] = AMOUNT.exec(String(value).trim()) ?? [];
  if (!whole || /[A-Z]$/.test(before)) return undefined;
  const size = Number(whole.replace(/\D/g, "") + fraction);
  return { amount: /[-−]/.test(`${sign}${lateSign}`) ? -size : size, unit: before + after };
}

/** As an amount, a year is written 2,024 on an axis that may start at 0. */
function showAsYears({ channel, definition, field }: Use): string[] {
  if (!["x", "y"].includes(channel) || !/year|^yr$|date/i.test(field) || definition.aggregate) return [];
  if (definition.axis !== null) definition.axis = { format: "d", tickMinStep: 1, ...(definition.axis as Spec) };
  definition.scale = { zero: false, ...(definition.scale as Spec) };
  return [`The numbers in ${field} were read as years.`];
}

function readDates({ definition, field, rows, values }: Use, hasBars: boolean): string[] {
  if (values.every(isYear)) {
    for (const row of rows) if (!isBlank(row[field])) row[field] = String(row[field]);
    // On a time axis a bar spans its year, and the next year's label stands under its end.
    if (hasBars) definition.type = "ordinal";
    definition.timeUnit ??= "year";
    if (definition.title === undefined) definition.title = field;
    return [`The numbers in ${field} were read as years.`];
  }
  const unclear = values.find((value) => !isDate(value));
  if (unclear === undefined) return [];
  throw new Error(
    `${field} has ${quote(unclear)}, which is no clear date; write 2027-03-28, or make the field ordinal`,
  );
}

/** `Date.parse` alone finds a date in "Week 1", and takes 03/04/2027 for March. */
function isDate(value: unknown): boolean {
  if (typeof value === "number") return Math.abs(value) >= 1e10 || value === 0;
  const text = String(value);
  const hasMonth = text.split(/[^a-z]+/i).some((word) => placeIn(MONTHS, word) >= 0);
  return (/^\d{4}($|[-/]\d)/.test(text) || (hasMonth && /\d{4}/.test(text))) && !Number.isNaN(Date.parse(text));
}

function gapsIn({ field, rows }: Use): string[] {
  const gaps = rows.filter((row) => isBlank(row[field])).length;
  return gaps > 0 ? [`Left out, for want of a value in ${field}: ${count(gaps, "row")} of ${rows.length}.`] : [];
}

/** Months and weekdays go by the calendar, and other labels as the rows have them. */
function putInOrder({ channel, definition, field, values }: Use): string[] {
  const { sort } = definition;
  const isOwnOrder = sort !== undefined && sort !== "ascending";
  if (isOwnOrder || values.length < 2 || !values.every((value) => typeof value === "string")) return [];
  const ordered = byCalendar(values, MONTHS) ?? byCalendar(values, WEEKDAYS);
  if (ordered && [...POSITIONS, "color"].includes(channel)) {
    definition.sort = ordered;
    return [`${field} is in the calendar's order, from ${quote(ordered[0])} to ${quote(ordered.at(-1))}.`];
  }
  if (sort || !POSITIONS.includes(channel) || values.every((value) => /^\d{4}($|\D)/.test(value))) return [];
  definition.sort = values.every(isPlainNumber) ? values.toSorted((a, b) => Number(a) - Number(b)) : null;
  return [];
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

function isPlainNumber(value: unknown): boolean {
  return !isBlank(value) && !isObject(value) && Number.isFinite(Number(value));
}

function isBlank(value: unknown): boolean {
  return String(value ?? "").trim() === "";
}

function quote(value: unknown): string {
  return cut(JSON.stringify(value), 60);
}
