import { type CellObject, utils, type WorkSheet, write } from "@e965/xlsx";
import { unzipSync, zipSync } from "fflate";
import { count, cut } from "../../text/words.ts";
import { styled } from "../formats/markup/marks.ts";
import { type Amount, amountsIn, isAmbiguous, markOf } from "./amounts.ts";
import { headerIn, type Section, type Sheet, sectionsOf, sheetOf, widthOf } from "./csv.ts";
import { type Product, quote, unpack } from "./product.ts";

const MOST = { rows: 1_048_576, columns: 16_384, characters: 32_767, name: 31 };
/** The line under a Markdown table's header. */
const TABLE_RULE = /^(?=.*\|)[ |:]*-[-|: ]*\r?$/m;
/** Columns in which 555 123 456 or 1.10 is no amount. */
const LABELS = /\b(phone|tel|telephone|telefon|mobile|fax|version|id|code|sku|zip|postcode)\.?( (number|no\.?))?$/i;

/** CSV, or Markdown's tables, as a workbook. No cell becomes a formula or a date. */
export async function make(input: Buffer): Promise<Product> {
  const warnings: string[] = [];
  const book = utils.book_new();
  for (const section of sectionsOf(unpack(input).text)) {
    for (const sheet of TABLE_RULE.test(section.text)
      ? await tablesIn(section, warnings)
      : [csvIn(section, warnings)]) {
      const name = freeName(sheet.name, book.SheetNames);
      if (sheet.name && name !== sheet.name) warnings.push(`Excel needs the sheet ${sheet.name} to be named ${name}.`);
      utils.book_append_sheet(book, worksheetOf({ ...sheet, name }, warnings), name);
    }
  }
  // SheetJS's own compression leaves a file three times as large.
  const stored = write(book, { type: "buffer", bookType: "xlsx", bookSST: true });
  return { kind: "product", bytes: zipSync(unzipSync(stored), { level: 1 }), warnings };
}

function csvIn(section: Section, warnings: string[]): Sheet {
  const sheet = sheetOf(section);
  const start = headerIn(sheet.rows);
  const long = sheet.rows.slice(start).find((row) => widthOf(row) > (sheet.rows[start]?.length ?? 0));
  if (long) warnings.push(`The row ${quote(long)} has more cells than the header. Does a cell lack its quotes?`);
  return sheet;
}

/** A sheet for each table, named by the heading above it. The text around a table keeps its place, in rows of its own. */
async function tablesIn({ name, text }: Section, warnings: string[]): Promise<Sheet[]> {
  const { parseMarkdown, picturesIn, textOf } = await import("./markdown.ts");
  const { blocks } = parseMarkdown(text);
  for (const source of picturesIn(blocks)) warnings.push(`A workbook takes no pictures, so ${source} was left out.`);
  const cell: typeof textOf = (runs) =>
    runs
      .map(
        ({ text, struck, link }) =>
          styled(text, { strikethrough: struck }) + (link && !link.includes(text) ? ` (${link})` : ""),
      )
      .join("");
  const sheets: Sheet[] = [];
  let next: Sheet = { name, rows: [] };
  for (const [index, block] of blocks.entries()) {
    if (block.kind === "table") {
      const rows = block.rows.map((row) => row.map(cell));
      sheets.push({ name: next.name, rows: [...next.rows, ...rows], mark: markOf(rows.flat()) });
      next = { rows: [] };
    } else if (block.kind === "heading" && !name && blocks.slice(index).some(({ kind }) => kind === "table")) {
      if (next.name) next.rows.unshift([next.name]);
      next.name = textOf(block.runs);
    } else if (block.kind !== "rule") {
      const isAfter = !next.name && next.rows.length === 0;
      const number = block.item?.number === undefined ? "" : `${block.item.number}. `;
      ((isAfter && sheets.at(-1)) || next).rows.push([number + cell(block.runs)]);
    }
  }
  return sheets.length > 0 ? sheets : [csvIn({ name, text }, warnings)];
}

function freeName(wanted: string | undefined, taken: string[]): string {
  const allowed = wanted?.replace(/[\\/?*[\]:\p{Cc}]/gu, "-").replace(/^'+|'+$/g, "") || `Sheet${taken.length + 1}`;
  // Excel keeps "History" for itself.
  const used = ["history", ...taken.map((name) => name.toLowerCase())];
  for (let copy = 1; ; copy++) {
    const ending = copy > 1 ? ` ${copy}` : "";
    const name = cut(allowed, MOST.name - ending.length) + ending;
    if (!used.includes(name.toLowerCase())) return name;
  }
}

function worksheetOf({ name, rows, mark }: Sheet, warnings: string[]): WorkSheet {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  if (rows.length > MOST.rows || widths.length > MOST.columns || widths.some((width) => width > MOST.characters)) {
    throw new Error(
      `a sheet holds ${MOST.rows} rows, ${MOST.columns} columns and ${MOST.characters} characters a cell`,
    );
  }
  const header = rows[headerIn(rows)] ?? [];
  const columns = widths.map((_, column) => {
    const texts = rows.map((row) => row[column] ?? "");
    const amounts = amountsIn(texts, mark);
    if (LABELS.test(header[column]?.replaceAll("_", " ") ?? ""))
      return amounts.map((amount) => (amount?.format === "0" ? amount : undefined));
    const unclear = texts.filter((text, row) => !amounts[row] && isAmbiguous(text));
    if (unclear.length > 0) {
      const cells = `${count(unclear.length, "cell")} in column ${utils.encode_col(column)} of ${name} stayed text`;
      warnings.push(`${cells}, since ${quote(unclear[0])} could be two amounts. Write plain numbers such as 1200.5.`);
    }
    return amounts;
  });
  const cells = rows.map((row, index) => row.map((text, column) => cellOf(text, columns[column]?.[index])));
  const sheet = utils.aoa_to_sheet(cells, { dense: true });
  sheet["!cols"] = widths.map((width) => ({ wch: Math.min(60, Math.max(8, width + 2)) }));
  return sheet;
}

function cellOf(text: string, amount?: Amount): CellObject | undefined {
  if (text === "") return undefined;
  // Excel reads `_x0041_` as an escape, and with the text format it leaves a cell as text when someone edits it.
  if (!amount) return { t: "s", v: text.replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_"), z: "@" };
  const { value, unit, format } = amount;
  return { t: "n", v: unit === "%" ? Number((value / 100).toPrecision(15)) : value, z: format };
}
