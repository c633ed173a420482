// What Vega-Lite would draw wrongly or not at all, and say nothing about. Errors are for the model that wrote the spec.
import { cut } from "../../text/words.ts";

export type Spec = Record<string, unknown>;

const PLAIN_STEPS = ["filter", "calculate", "aggregate", "joinaggregate", "window", "fold", "lookup", "sample"];

export function checkSpec(spec: Spec): void {
  const parts = partsOf(spec);
  if (parts.some((part) => "url" in part || part.mark === "image" || part.type === "image")) {
    throw new Error('a chart loads no pictures, and takes a url only as "data": {"url": "a workspace file"}');
  }
  if (!parts.some((part) => "data" in part)) throw new Error('it has no data; add "data": {"values": [...]}');
  if (!parts.some((part) => "mark" in part)) throw new Error('it has no mark; add one, such as "mark": "bar"');

  const tables = parts.map(({ data }) => (data as Spec | undefined)?.values).filter(Array.isArray);
  if (tables.length > 0 && tables.every((rows) => rows.length === 0)) throw new Error("data.values has no rows");
  const rows = tables.flat();
  if (rows.length === 0 || !rows.every(isObject)) return;
  for (const part of parts) flatten(part, rows);
  // Other transforms name their own output, and named data is not among these rows.
  const steps = parts.flatMap(({ transform }) => transform ?? []).filter(isObject);
  if (parts.some((part) => "datasets" in part) || !steps.every((step) => PLAIN_STEPS.some((key) => key in step)))
    return;
  const made = parts.flatMap(({ as, fold }) => as ?? (fold ? ["key", "value"] : []));
  const columns = new Set([...rows.flatMap(Object.keys), ...made]);
  const { field } = parts.find(({ field }) => typeof field === "string" && !columns.has(columnOf(field))) ?? {};
  if (field) throw new Error(`the data has no field ${field}; it has ${cut([...columns].join(", "), 300)}`);
}

/** To Vega, "Price excl. VAT" is a path into a row. That and a real path both become the name of a column. */
function flatten(part: Spec, rows: Spec[]): void {
  const name = fieldOf(part);
  if (!name || !/[.[]/.test(name)) return;
  if (!rows.some((row) => name in row)) {
    if (rows.every((row) => valueAt(row, name) === undefined)) return;
    for (const row of rows) row[name] = valueAt(row, name);
  }
  part.field = name.replace(/[.[\]]/g, "\\$&");
  if (part.title === undefined) part.title = name;
}

/** Follows a path such as `a.b[0]`. */
export function valueAt(value: unknown, path: string): unknown {
  const steps = path.split(/[.[\]]+/).filter(Boolean);
  return steps.reduce((outer, step) => (isObject(outer) ? outer[step] : undefined), value);
}

/** The column that a part of the spec names, without escapes. */
export function fieldOf({ field }: Spec): string | undefined {
  return typeof field === "string" ? field.replace(/\\(.)/g, "$1") : undefined;
}

/** Each `data` of the spec, those of layers and lookups too. */
export function sourcesOf(spec: Spec): Spec[] {
  return partsOf(spec)
    .map(({ data }) => data)
    .filter(isObject);
}

/** A sheet is named as in `book.xlsx#Fees`. */
export function splitUrl(url: string): { path: string; sheet?: string } {
  const [, path = url, sheet] = /^(.*?\.\w+)#(.+)$/.exec(url) ?? [];
  return { path, sheet };
}

export function isWorkbook(path: string): boolean {
  return /\.(xls[xmb]?|ods)$/i.test(path);
}

function columnOf(field: string): string {
  return (/^(\\.|[^.[])*/.exec(field)?.[0] ?? field).replace(/\\(.)/g, "$1");
}

export function isObject(value: unknown): value is Spec {
  return typeof value === "object" && value !== null;
}

/** Every object of the spec but its rows, which may have any keys. */
export function partsOf(value: unknown): Spec[] {
  if (!isObject(value)) return [];
  const inner = Object.entries(value).filter(([key]) => key !== "values" && key !== "datasets");
  return [value, ...inner.flatMap(([, part]) => partsOf(part))];
}
