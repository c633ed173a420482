import { type CellObject, utils, write } from "@e965/xlsx";
import { parse } from "csv-parse/sync";
import { unzipSync, zipSync } from "fflate";
import type { Product } from "./product.ts";

const DELIMITERS = [",", ";", "\t"];
const MOST = { rows: 1_048_576, columns: 16_384, characters: 32_767 };
/** Not `007`, `+44 20`, `1e5` or an id of more digits than Excel keeps: a number would change those. */
const PLAIN_NUMBER = /^(?=(?:\D*\d){1,15}$)-?(?:0|[1-9]\d*)(?:\.(\d+))?$/;

/** CSV as a workbook of one sheet. No cell becomes a formula or a date. */
export async function make(input: Buffer): Promise<Product> {
  const text = input.toString();
  const [header = ""] = text.replace(/"[^"]*"/g, "").split("\n", 1);
  const [delimiter] = DELIMITERS.toSorted((a, b) => header.split(b).length - header.split(a).length);
  const options = { delimiter, record_delimiter: ["\r\n", "\n", "\r"], relax_column_count: true, relax_quotes: true };
  const rows = parse(text, { ...options, bom: true });
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, cell.length);
  if (rows.length > MOST.rows || widths.length > MOST.columns || widths.some((width) => width > MOST.characters)) {
    throw new Error(
      `a sheet holds ${MOST.rows} rows, ${MOST.columns} columns and ${MOST.characters} characters a cell`,
    );
  }
  const sheet = utils.aoa_to_sheet(
    rows.map((row) => row.map(cellOf)),
    { dense: true },
  );
  sheet["!cols"] = widths.map((width) => ({ wch: Math.min(60, Math.max(8, width + 2)) }));
  const book = utils.book_new(sheet, "Sheet1");
  // SheetJS's own compression leaves a file three times as large.
  const stored = write(book, { type: "buffer", bookType: "xlsx", bookSST: true });
  return { kind: "product", bytes: zipSync(unzipSync(stored), { level: 1 }) };
}

function cellOf(text: string): CellObject | undefined {
  if (text === "") return undefined;
  const number = PLAIN_NUMBER.exec(text);
  // Excel reads `_x0041_` as an escape, and with the text format it leaves a cell as text when someone edits it.
  if (!number) return { t: "s", v: text.replace(/_(?=x[\da-f]{4}_)/gi, "_x005F_"), z: "@" };
  return { t: "n", v: Number(text), z: number[1] ? `0.${"0".repeat(number[1].length)}` : "0" };
}
