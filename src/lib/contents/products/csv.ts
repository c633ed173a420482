// CSV as people save it: with any delimiter, a title above the header, and several sheets in one text.
import { parse } from "csv-parse/sync";
import { explain } from "../../problem.ts";
import { isAmount, type Mark, markOf } from "./amounts.ts";

export interface Section {
  name?: string;
  text: string;
}

export interface Sheet<Cell = string> {
  name?: string;
  rows: Cell[][];
  /** Its decimal mark, where its cells or its delimiter tell. */
  mark?: Mark;
  /** What its bare values do not show, such as "2 hidden rows". */
  caveats?: string[];
}

/** The comma loses a tie, since it also stands in amounts. */
const DELIMITERS = ["\t", ";", ",", "|"];
const SAMPLED_ROWS = 100;
const OPTIONS = { record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, relax_quotes: true };
/** A quoted cell comes first, so that a line inside it starts no sheet. */
const CELL_OR_HEADING = /(?<=^|[,;\t])"[^"]*(?:""[^"]*)*"(?=$|[,;\t])|^#{1,3} ?Sheet: *(.*)(?:\r\n?|\n)?/gim;

/** Cuts a text at each `## Sheet: name`, which is how a workbook is read. */
export function sectionsOf(whole: string): Section[] {
  const text = whole.replace(/^\ufeff/, "");
  const headings = [...text.matchAll(CELL_OR_HEADING).filter(([, name]) => name !== undefined)];
  const first = text.slice(0, headings[0]?.index);
  const named = headings.map(({ 0: line, 1: name, index }, place) => ({
    name: name?.trim(),
    text: text.slice(index + line.length, headings[place + 1]?.index).replace(/^\[Empty\]\s*$/, ""),
  }));
  return named.length > 0 && !first.trim() ? named : [{ text: first }, ...named];
}

export function sheetOf({ name, text }: Section, given?: string): Sheet {
  const [hint = "", named] = /^sep=(.)\r?\n/i.exec(text) ?? [];
  const body = text.slice(hint.length);
  const delimiter = given ?? named ?? delimiterOf(body);
  let rows: string[][];
  try {
    rows = parse(body, { ...OPTIONS, delimiter });
  } catch (cause) {
    throw new Error(`it is not valid CSV (${explain(cause)}); inside a quoted cell, write " twice`, { cause });
  }
  rows.length = rows.findLastIndex((row) => row.some(Boolean)) + 1;
  // Semicolons mostly come with decimal commas, but not in Switzerland.
  return { name, rows, mark: markOf(rows.flat()) ?? (delimiter === ";" ? "?" : undefined) };
}

export function sheetsOf(text: string, delimiter?: string): Sheet[] {
  return sectionsOf(text).map((section) => sheetOf(section, delimiter));
}

/** The one that splits most lines, splits neighbours alike, and leaves amounts whole. */
function delimiterOf(text: string): string {
  const sample = text.slice(0, 2 ** 17);
  const lines = sample.split(/[\r\n]+/, SAMPLED_ROWS).filter(Boolean);
  // One column of amounts under its name.
  if (!/[,;\t]/.test(lines[0] ?? "") && lines.slice(1).every(isAmount)) return "\t";
  const digitsIn = (cells: string[]): number => cells.join("").replace(/\D/g, "").length;
  const scores = DELIMITERS.map((delimiter) => {
    const options = { ...OPTIONS, delimiter, to: SAMPLED_ROWS, skip_empty_lines: true, skip_records_with_error: true };
    const rows: string[][] = parse(sample, options);
    const split = rows.filter((row) => row.length > 1);
    let [run, longest] = [0, 0];
    for (const [index, { length }] of rows.entries()) {
      run = length < 2 ? 0 : length === rows[index - 1]?.length ? run + 1 : 1;
      longest = Math.max(longest, run);
    }
    // A delimiter that only a title or an odd cell holds is none.
    if (delimiter !== "," && split.length < Math.min(2, rows.length)) return -1;
    const cells = split.flat();
    return split.length + longest + (4 * digitsIn(cells.filter(isAmount))) / (digitsIn(cells) || 1);
  });
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ",";
}

/** The first row that is as wide as most are. Those above it are titles. */
export function headerIn(rows: unknown[][]): number {
  const widths = rows.slice(0, SAMPLED_ROWS).map(widthOf);
  const groups = Map.groupBy(widths.filter(Boolean), (width) => width);
  const [[usual = 0] = []] = [...groups].sort(([a, ofA], [b, ofB]) => ofB.length - ofA.length || b - a);
  return widths.findIndex((width) => width >= usual);
}

/** Without the blank cells at its end. */
export function widthOf(row: unknown[]): number {
  return row.findLastIndex((cell) => !isBlank(cell)) + 1;
}

export function isBlank(value: unknown): boolean {
  return String(value ?? "").trim() === "";
}
