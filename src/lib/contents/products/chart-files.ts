// Puts the rows of data files into a spec, so that Vega loads nothing and they are checked like any others.
import { explain } from "../../problem.ts";
import { count, cut, oneLine } from "../../text/words.ts";
import { isAmbiguous } from "./amounts.ts";
import type { Cell } from "./cells.ts";
import { fieldOf, isWorkbook, partsOf, type Spec, sourcesOf, splitUrl, valueAt } from "./chart-spec.ts";
import { headerIn, isBlank, type Sheet, sheetsOf, widthOf } from "./csv.ts";
import { quote } from "./product.ts";

/** How far down a header is looked for by its names. */
const TITLE_ROWS = 50;
const TOTAL = /^(grand |sub-?)?totals?:?$|^(sum|summe|gesamt|totaal|totale|итого|合計|合计|总计):?$/i;

/** `files` holds text by path, and a workbook as its sheets in JSON. Says what was read, and how. */
export function loadData(spec: Spec, files: Map<string, Uint8Array>, warnings: Set<string>): string[] {
  const fields = partsOf(spec).flatMap((part) => fieldOf(part) ?? []);
  const read = sourcesOf(spec).flatMap((data) => {
    const { type, property, delimiter, ...format } = (data.format ?? {}) as Spec;
    const url = typeof data.url === "string" ? data.url : undefined;
    if (!url && typeof data.values !== "string")
      return Array.isArray(data.values) ? `${count(data.values.length, "row")} in the spec` : [];
    const { path, sheet: wanted } = splitUrl(url ?? "data.values");
    const text = url ? new TextDecoder().decode(files.get(path)) : String(data.values);
    delete data.url;
    if (!isWorkbook(path) && (/\.\w*json(l?)$/i.test(path) || /^\s*(\[\s*[[{]|\{)/.test(text))) {
      const json = jsonOf(text, path);
      data.values = type === "topojson" ? json : rowsInJson(json, property, path);
      if (type !== "topojson") data.format = format;
      return Array.isArray(data.values) ? `${count(data.values.length, "row")} of ${path}` : path;
    }
    const sheets: Sheet<Cell>[] = isWorkbook(path) ? JSON.parse(text) : sheetsOf(text, delimiter as string | undefined);
    const sheet = choose(sheets, wanted ?? format.sheet, fields, path);
    const name = sheet.name ? `${path}#${sheet.name}` : path;
    const others = sheets.filter((other) => other !== sheet && other.name).map((other) => other.name);
    if (others.length > 0 && !(wanted ?? format.sheet))
      warnings.add(`Only ${name} was read. For another sheet, name it in the url: ${cut(others.join(", "), 200)}.`);
    for (const caveat of sheet.caveats ?? []) warnings.add(`${name} has ${caveat}, read like any others.`);
    const values = rowsInSheet(sheet, fields, name, warnings);
    Object.assign(data, { values, format: { decimal: sheet.mark, ...format } });
    return `${count(values.length, "row")} of ${name}`;
  });
  return [...new Set(read)];
}

function jsonOf(text: string, path: string): unknown {
  try {
    const isLines = /^\s*\{.*\}\s*\n\s*\{/.test(text);
    return JSON.parse(isLines ? `[${text.trim().replace(/\s*\n\s*/g, ",")}]` : text);
  } catch (cause) {
    throw new Error(`${path} is not valid JSON (${explain(cause)})`, { cause });
  }
}

function rowsInJson(json: unknown, property: unknown, path: string): unknown[] {
  const inner = valueAt(json, String(property ?? ""));
  const [only, second] = Array.isArray(inner) ? [inner] : Object.values(inner ?? {}).filter(Array.isArray);
  if (only && !second) return only;
  const keys = cut(Object.keys(json ?? {}).join(", "), 200);
  throw new Error(`${path} is not one list of rows; set data.format.property to where they are (it has ${keys})`);
}

/** The sheet that was named, or else the first that has most of the chart's fields. */
function choose(sheets: Sheet<Cell>[], wanted: unknown, fields: string[], path: string): Sheet<Cell> {
  const score = ({ rows }: Sheet<Cell>): number => (rows.length > 0 ? Math.max(...matchesIn(rows, fields)) : -1);
  const sheet = wanted
    ? sheets.find(({ name }) =>
        [name, encodeURI(name ?? "")].some((each) => each?.toLowerCase() === String(wanted).toLowerCase()),
      )
    : sheets.toSorted((a, b) => score(b) - score(a))[0];
  if (sheet) return sheet;
  throw new Error(`${path} has no sheet ${wanted}; it has ${sheets.map(({ name }) => name).join(", ") || "only one"}`);
}

function matchesIn(rows: Cell[][], fields: string[]): number[] {
  return rows.slice(0, TITLE_ROWS).map((row) => new Set(row.map(labelOf).filter((cell) => fields.includes(cell))).size);
}

function rowsInSheet({ rows }: Sheet<Cell>, fields: string[], name: string, warnings: Set<string>): Spec[] {
  const matches = matchesIn(rows, fields);
  const [most, usual] = [Math.max(0, ...matches), headerIn(rows)];
  const start = (matches[usual] ?? 0) === most ? usual : matches.indexOf(most);
  const header = rows[start] ?? [];
  const body = rows.slice(start + 1).filter(widthOf);
  if (body.length === 0) throw new Error(`${name} has no rows under a header`);
  const above = rows.slice(0, start).filter(widthOf);
  if (above.length > 0) {
    const first = quote(above[0]?.filter(Boolean).join(" "));
    warnings.add(
      `The header of ${name} is row ${start + 1}. Not drawn: ${count(above.length, "row")} above it, from ${first}.`,
    );
  }
  const long = body.find((row) => widthOf(row) > header.length);
  if (long) {
    const problem = `row ${rows.indexOf(long) + 1} of ${name} has more cells than the header: ${quote(long)}`;
    if (!isWorkbook(splitUrl(name).path))
      throw new Error(`${problem}; put quotes round a cell that holds the delimiter`);
    warnings.add(`Cells under no name were not read, since ${problem}.`);
  }
  const total = body.flatMap((row) => row.slice(0, 2)).find((cell) => TOTAL.test(labelOf(cell)));
  if (total)
    warnings.add(`${name} has a row ${quote(total)}, which counts like the others unless a filter leaves it out.`);

  const names: string[] = [];
  for (const [column, cell] of header.entries()) {
    const label = labelOf(cell) || `column ${column + 1}`;
    names.push(names.includes(label) ? `${label} ${column + 1}` : label);
    if (names.at(-1) !== label && fields.includes(label))
      warnings.add(`${name} has ${label} twice. The first was read, and the other is called ${names.at(-1)}.`);
  }
  // Expressions compare and add these, so they must be numbers.
  const isNumeric = names.map((_, column) =>
    body.every((row) => isBlank(row[column]) || isExact(labelOf(row[column]))),
  );
  const read = (cell: Cell | undefined, column: number): Cell =>
    isBlank(cell) ? null : typeof cell === "number" || isNumeric[column] ? Number(cell) : labelOf(cell);
  return body.map((row) => Object.fromEntries(names.map((key, column) => [key, read(row[column], column)])));
}

function isExact(text: string): boolean {
  return Number.isFinite(Number(text)) && String(Number(text)) === text && !isAmbiguous(text);
}

function labelOf(cell: Cell | undefined): string {
  return oneLine(String(cell ?? ""));
}
