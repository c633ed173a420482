// Vega drops rows that it cannot read, takes a year for milliseconds and sorts months by the alphabet, all in silence.
import { count } from "../../text/words.ts";
import { amountsIn, isAmbiguous, isAmount } from "./amounts.ts";
import { holdsYears, inCalendarOrder, readDates, showAsYears } from "./chart-dates.ts";
import { isObject, partsOf, type Spec } from "./chart-spec.ts";
import { passOver, type Use, usesIn, valuesOf } from "./chart-uses.ts";
import { isBlank } from "./csv.ts";
import { quote } from "./product.ts";

const POSITIONS = ["x", "y", "xOffset", "yOffset", "row", "column", "facet"];
const COUNTS = ["count", "distinct", "valid", "missing", "values"];

/** Mends the spec and its rows in place, and says how. Throws for values whose meaning is not plain. */
export function mendData(spec: Spec): string[] {
  const parts = partsOf(spec);
  const hasBars = parts.some(({ mark, type }) => mark === "bar" || type === "bar");
  const wantsShares = parts.some(({ format }) => typeof format === "string" && format.endsWith("%"));
  const uses = usesIn(spec);
  for (const channel of ["theta", "radius", "y", "x"]) typeAmounts(channel, uses);
  const notes = uses.flatMap((use) => {
    // An earlier use may have mended the field.
    use.values = valuesOf(use.rows, use.field);
    const { type, timeUnit, aggregate, bin } = use.definition;
    if (use.values.length === 0 || COUNTS.includes(String(aggregate))) return [];
    if (type === "temporal" || timeUnit) return [...readDates(use, hasBars), ...gapsIn(use)];
    if (type === "quantitative" || (!type && (aggregate || bin)))
      return [...readAmounts(use, wantsShares), ...gapsIn(use), ...outsideScale(use)];
    if (use.channel !== "") return [...putInOrder(use), ...outsideScale(use)];
    // What a transform or a repeat makes of a field is not known, so it is read only if it looks like amounts.
    const amounts = use.values.filter(looksLikeAmount);
    return amounts.length >= use.values.length / 2 ? [...readAmounts(use, wantsShares), ...gapsIn(use)] : [];
  });
  if (parts.some((part) => "sample" in part)) notes.push("Only a sample of the rows is drawn.");
  return [...new Set(notes)];
}

/** Vega-Lite takes a field with no type for labels, so a pie of amounts would have equal slices. */
function typeAmounts(channel: string, uses: Use[]): void {
  const across = { x: "y", y: "x" }[channel];
  const isMeasured = ({ definition }: Use): boolean =>
    definition.type === "quantitative" || Boolean(definition.aggregate);
  // With amounts on the other axis or in the colour, as in a heat map, these may well be labels.
  if (across && uses.some((use) => [across, "color"].includes(use.channel) && isMeasured(use))) return;
  for (const { definition, rows, field } of uses.filter((use) => use.channel === channel)) {
    const values = valuesOf(rows, field);
    const isUntyped = !definition.type && !definition.timeUnit && values.length > 0;
    if (isUntyped && values.every(looksLikeAmount)) definition.type = "quantitative";
  }
}

function looksLikeAmount(value: unknown): boolean {
  return typeof value === "number" || isAmount(String(value));
}

/** `wantsShares`: the spec formats numbers as percentages, so 12% must be 0.12. */
function readAmounts(use: Use, wantsShares: boolean): string[] {
  const { channel, field, rows, values, format } = use;
  // They stay as they are, since another view may read them as dates.
  if (holdsYears(use)) return showAsYears(use);
  const texts = values.filter((value) => typeof value !== "number").map(String);
  // A unit that every value has, as in "12 kg", changes nothing.
  const [measure] = (channel && texts.length === values.length && /(?<=\d) [\p{L}°/²³]+$/u.exec(texts[0] ?? "")) || [];
  const bare =
    measure && texts.every((text) => text.endsWith(measure)) && texts.map((text) => text.slice(0, -measure.length));
  const amounts = amountsIn(bare || texts, format?.decimal);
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

function gapsIn({ channel, field, rows }: Use): string[] {
  const gaps = rows.filter((row) => isBlank(row[field])).length;
  const fate = channel ? "Left out" : "Left out or taken for 0";
  return gaps > 0 ? [`${fate}, for want of a value in ${field}: ${count(gaps, "row")} of ${rows.length}.`] : [];
}

/** Months and weekdays go by the calendar, and other labels as the rows have them. */
function putInOrder({ channel, definition, field, values }: Use): string[] {
  const { sort } = definition;
  const isOwnOrder = sort !== undefined && sort !== "ascending";
  if (isOwnOrder || values.length < 2 || !values.every((value) => typeof value === "string")) return [];
  const ordered = inCalendarOrder(values);
  if (ordered && [...POSITIONS, "color"].includes(channel)) {
    definition.sort = ordered;
    return [`${field} is in the calendar's order, from ${quote(ordered[0])} to ${quote(ordered.at(-1))}.`];
  }
  if (sort || !POSITIONS.includes(channel) || values.every((value) => /^\d{4}($|\D)/.test(value))) return [];
  definition.sort = values.every(isPlainNumber) ? values.toSorted((a, b) => Number(a) - Number(b)) : null;
  return [];
}

function isPlainNumber(value: unknown): boolean {
  return !isBlank(value) && !isObject(value) && Number.isFinite(Number(value));
}
