// What Vega-Lite would draw wrongly or not at all, and say nothing about. Errors are for the model that wrote the spec.
import { cut } from "../../text/words.ts";

export type Spec = Record<string, unknown>;

export function checkSpec(spec: Spec): void {
  const parts = partsOf(spec);
  if (parts.some((part) => "url" in part || part.mark === "image" || part.type === "image")) {
    throw new Error('a chart loads no pictures, and takes a url only as "data": {"url": "a workspace file"}');
  }
  if (!parts.some((part) => "data" in part)) throw new Error('it has no data; add "data": {"values": [...]}');
  if (!parts.some((part) => "mark" in part)) throw new Error('it has no mark; add one, such as "mark": "bar"');

  const tables = parts.map(({ data }) => (data as Spec | undefined)?.values).filter(Array.isArray);
  if (tables.length > 0 && tables.every((rows) => rows.length === 0)) throw new Error("data.values has no rows");
  // Some transforms name their own output, and other forms of data are parsed later.
  const rows = tables.flat();
  if (rows.length === 0 || !rows.every(isObject) || parts.some((part) => "datasets" in part)) return;
  if (parts.flatMap(({ transform }) => transform ?? []).some((step) => !(step as Spec).filter)) return;
  const columns = new Set(rows.flatMap(Object.keys));
  const { field } = parts.find(({ field }) => typeof field === "string" && !columns.has(columnOf(field))) ?? {};
  if (typeof field !== "string") return;
  if (columns.has(field))
    throw new Error(`in the field ${field}, write \\\\ before each . and [, or rename the column`);
  throw new Error(`the data has no field ${field}; it has ${cut([...columns].join(", "), 300)}`);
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
