// Where a spec uses which fields of its data, through layers, facets and lookups.
import type { Mark } from "./amounts.ts";
import { fieldOf, isObject, partsOf, type Spec } from "./chart-spec.ts";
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
export interface Use extends Table {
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

export function usesIn(view: Spec, root = view, outer: Outer = { tables: [], encoding: {}, transforms: [] }): Use[] {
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
    const whole = { ...(outer.encoding[channel] as Spec), ...definition };
    const field = fieldOf(whole);
    if (field === undefined) return [];
    if (whole.type) definition.type = whole.type;
    // The far end of a range has the type of the near one.
    const meant = channel.endsWith("2") ? { type: (all[channel.slice(0, -1)] as Spec | undefined)?.type } : definition;
    return [use(channel, meant, field)];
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

export function valuesOf(rows: Spec[], field: string): unknown[] {
  return [...new Set(rows.map((row) => row[field]))].filter((value) => !isBlank(value));
}

/** Values that cannot be read are refused, unless the spec may mean to deal with them. */
export function passOver({ channel, field, rows, hasFilter }: Use, unclear: unknown[], problem: string): string[] {
  if (unclear.length === 0) return [];
  const has = `${field} has ${unclear.slice(0, 3).map(quote).join(", ")}`;
  if (!channel) return [`${has}, which a sum or a scale leaves out.`];
  if (!hasFilter) throw new Error(`${has}, ${problem}, or leave such rows out with a filter`);
  const lost = new Set(unclear);
  for (const row of rows) if (lost.has(row[field])) row[field] = null;
  return [`${has}, which counts as no value.`];
}
