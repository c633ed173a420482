// Vega drops rows that it cannot read, takes a year for milliseconds and sorts months by the alphabet, all in silence.
import { count } from "../../text/words.ts";
import { amountsIn, isAmbiguous, isAmount, type Mark } from "./amounts.ts";
import { isObject, partsOf, type Spec } from "./chart-spec.ts";
import { isBlank } from "./csv.ts";
import { quote } from "./product.ts";

/** Rows, with the `format` of their `data`. */
interface Table {
  rows: Spec[];
  format?: { parse?: Spec; decimal?: Mark };
}

/** What a view hands down to those inside it. */
interface Outer {
  /** The view's own rows, then those of its lookups. */
  tables: Table[];
  encoding: Spec;
  transforms: Spec[];
}

/** A field of the data, where an encoding channel or a transform uses it. */
interface Use extends Table {
  /** Blank for a transform. */
  channel: string;
  definition: Spec;
  field: string;
  /** Distinct, in the order of the rows, and without blanks. */
  values: unknown[];
  /** A filter names the field. */
  isFiltered: boolean;
  /** A filter may be there to leave out the rows whose values cannot be read. */
  hasFilter: boolean;
}

const LOCAL_DATE = /^(\d\d?)([./-])(\d\d?)\2(\d{4})( \d.*)?$/;
const MONTHS = "january february march april may june july august september october november december".split(" ");
const WEEKDAYS = "monday tuesday wednesday thursday friday saturday sunday".split(" ");
const POSITIONS = ["x", "y", "xOffset", "yOffset", "row", "column", "facet"];
const COUNTS = ["count", "distinct", "valid", "missing", "values"];

/** Mends the spec and its rows in place, and says how. Throws for values whose meaning is not plain. */
export function mendData(spec: Spec): string[] {
  const parts = partsOf(spec);
  const hasBars = parts.some(({ mark, type }) => mark === "bar" || type === "bar");
  const wantsShares = parts.some(({ format }) => typeof format === "string" && format.endsWith("%"));
  const notes = usesIn(spec, spec, { tables: [], encoding: {}, transforms: [] }).flatMap((use) => {
    // An earlier use may have mended the field.
    use.values = valuesOf(use.rows, use.field);
    const { type, timeUnit, aggregate, bin } = use.definition;
    if (use.values.length === 0 || COUNTS.includes(String(aggregate))) return [];
    if (type === "temporal" || timeUnit) return [...readDates(use, hasBars), ...gapsIn(use)];
    if (type === "quantitative" || (!type && (aggregate || bin)))
      return [...readAmounts(use, wantsShares), ...gapsIn(use), ...outsideScale(use)];
    if (use.channel !== "") return [...putInOrder(use), ...outsideScale(use)];
    // What a transform or a repeat makes of a field is not known, so it is read only if it looks like amounts.
    const amounts = use.values.filter((value) => typeof value === "number" || isAmount(String(value)));
    return amounts.length >= use.values.length / 2 ? [...readAmounts(use, wantsShares), ...gapsIn(use)] : [];
  });
  return [...new Set(notes)];
}

function usesIn(view: Spec, root: Spec, outer: Outer): Use[] {
  const tableOf = (data: unknown): Table => {
    const { values, name, format } = data as Spec;
    const rows = values ?? (root.datasets as Spec | undefined)?.[String(name)];
    return { rows: Array.isArray(rows) ? rows.filter(isObject) : [], format: format as Table["format"] };
  };
  const own = [view.transform].flat().filter(isObject);
  const lookups = partsOf(own).flatMap(({ data }) => (data ? tableOf(data) : []));
  const tables = [...(view.data ? [tableOf(view.data)] : outer.tables), ...lookups];
  const transforms = [...(view.data ? [] : outer.transforms), ...own];
  const filters = transforms.flatMap(({ filter }) => (filter ? JSON.stringify(filter) : []));
  const use = (channel: string, definition: Spec, field: string): Use => {
    const { rows = [], format } = tables.find((table) => table.rows.some((row) => field in row)) ?? {};
    const isFiltered = filters.some((filter) => filter.includes(field));
    // The spec's own pattern for a date, such as date:'%d/%m/%y', needs the text as it is.
    const isParsed = String(format?.parse?.[field]).includes(":");
    const where = { channel, definition, field, format, isFiltered, hasFilter: filters.length > 0 };
    return { ...where, rows: isParsed ? [] : rows, values: [] };
  };
  const encoding = { ...(view.encoding as Spec), ...(isObject(view.facet) && { facet: view.facet }) } as Spec;
  const all = { ...outer.encoding, ...encoding };
  const encoded = Object.entries(encoding).flatMap(([channel, definition]) => {
    if (!isObject(definition) || channel === "tooltip") return [];
    // A layer's channel adds to the one that all layers share.
    const { field, type } = { ...(outer.encoding[channel] as Spec), ...definition } as Spec;
    if (typeof field !== "string") return [];
    if (type) definition.type = type;
    // The far end of a range has the type of the near one.
    const meant = channel.endsWith("2") ? { type: (all[channel.slice(0, -1)] as Spec | undefined)?.type } : definition;
    return [use(channel, meant, field.replace(/\\(.)/g, "$1"))];
  });
  // A lookup matches its keys as they are written, and only hands its fields on.
  const computing = own.filter((step) => !step.lookup);
  const steps = partsOf([computing, view.repeat]).flatMap((part) => Object.values(part));
  const derived = [...new Set(steps.length > 0 ? tables.flatMap(({ rows }) => rows.flatMap(Object.keys)) : [])]
    .filter((field) => !encoded.some((each) => each.field === field))
    .filter((field) => steps.some((step) => typeof step === "string" && step.includes(field)))
    .map((field) => use("", {}, field));
  const inner = [view.layer, view.concat, view.hconcat, view.vconcat, view.spec].flat().filter(isObject);
  return [
    ...encoded,
    ...derived,
    ...inner.flatMap((each) => usesIn(each, root, { tables, encoding: all, transforms })),
  ];
}

function valuesOf(rows: Spec[], field: string): unknown[] {
  return [...new Set(rows.map((row) => row[field]))].filter((value) => !isBlank(value));
}

/** `wantsShares`: the spec formats numbers as percentages, so 12% must be 0.12. */
function readAmounts(use: Use, wantsShares: boolean): string[] {
  const { channel, field, rows, values, format } = use;
  // They stay as they are, since another view may read them as dates.
  if (values.every(isYear) && (!channel || /year|^yr$|date|jahr|année|año/i.test(field))) return showAsYears(use);
  const texts = values.filter((value) => typeof value !== "number").map(String);
  const amounts = amountsIn(texts, format?.decimal);
  const units = new Set(amounts.map((amount) => amount?.unit).filter(Boolean));
  if (units.size > 1) throw new Error(`${field} mixes ${[...units].join(" and ")}; give plain numbers in one unit`);
  const numbers = new Map<unknown, number>();
  for (const [index, text] of texts.entries()) {
    const { value, unit } = amounts[index] ?? {};
    if (value !== undefined) numbers.set(text, unit === "%" && wantsShares ? value / 100 : value);
    else if (isAmbiguous(text)) {
      const fix = 'set data.format.decimal to "," or ".", or write plain numbers such as 1200.5';
      throw new Error(`${field} has ${quote(text)}, which could be two amounts; ${fix}`);
    } else if (channel && isPlainNumber(text)) numbers.set(text, Number(text));
  }
  const unclear = values.filter((value) => typeof value !== "number" && !numbers.has(value));
  const problem =
    "for which it draws nothing or a wrong amount; write plain numbers such as 1200.5, make the field nominal";
  const notes = passOver(use, unclear, problem);
  for (const row of rows)
    if (field in row) row[field] = isBlank(row[field]) ? null : (numbers.get(row[field]) ?? row[field]);
  const [text, number] = numbers.entries().find(([text, number]) => Number(text) !== number) ?? [];
  return text ? [`The texts in ${field} were read as numbers: ${quote(text)} as ${number}.`, ...notes] : notes;
}

/** Values that cannot be read are refused, unless the spec may mean to deal with them. */
function passOver({ channel, field, rows, hasFilter }: Use, unclear: unknown[], problem: string): string[] {
  if (unclear.length === 0) return [];
  const has = `${field} has ${unclear.slice(0, 3).map(quote).join(", ")}`;
  if (!channel) return [`${has}, which a sum or a scale leaves out.`];
  if (!hasFilter) throw new Error(`${has}, ${problem}, or leave such rows out with a filter`);
  const lost = new Set(unclear);
  for (const row of rows) if (lost.has(row[field])) row[field] = null;
  return [`${has}, which counts as no value.`];
}

/** Vega draws such rows over the edge, or not at all. */
function outsideScale({ channel, definition, field, rows }: Use): string[] {
  const { domain, domainMin, domainMax, type } = (definition.scale ?? {}) as Spec;
  if (definition.aggregate) return [];
  const listed: unknown[] | undefined = Array.isArray(domain) ? domain : undefined;
  const [least, most] = [Number(domainMin ?? listed?.[0]), Number(domainMax ?? listed?.at(-1))];
  const isOutside = (value: unknown): boolean => {
    if (definition.type !== "quantitative") return listed !== undefined && !listed.map(String).includes(String(value));
    const number = Number(value);
    if ((type === "log" && number <= 0) || (channel === "theta" && number < 0)) return true;
    return number < Math.min(least, most || Infinity) || number > Math.max(most, least || -Infinity);
  };
  const outside = rows.map((row) => row[field]).filter((value) => !isBlank(value) && isOutside(value));
  if (outside.length === 0) return [];
  return [
    `Not shown rightly, since the scale of ${field} has no place for it: ${count(outside.length, "row")}, such as ${quote(outside[0])}.`,
  ];
}

/** As an amount, a year is written 2,024 on an axis that may start at 0. */
function showAsYears({ channel, definition, field }: Use): string[] {
  if (!["x", "y"].includes(channel) || definition.aggregate) return [];
  if (definition.axis !== null) definition.axis = { format: "d", tickMinStep: 1, ...(definition.axis as Spec) };
  definition.scale = { zero: false, ...(definition.scale as Spec) };
  return [`The numbers in ${field} were read as years.`];
}

function readDates(use: Use, hasBars: boolean): string[] {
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
  const unclear = values.filter((value) => !isDate(dates.get(value) ?? value));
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
