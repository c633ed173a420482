// A chart needs a spreadsheet's values, not the text that a model reads of it.
import { type CellObject, read, SSF, type WorkBook } from "@e965/xlsx";
import { Archive } from "../../files/archive.ts";
import type { Sheet } from "./csv.ts";
import type { Product } from "./product.ts";

export type Cell = string | number | null;

/** A workbook as a JSON list of sheets, with the hidden ones last. */
export async function make(input: Buffer): Promise<Product> {
  if (input.toString("latin1", 0, 2) === "PK") new Archive(input).checkSize();
  const book = open(input);
  const date1904 = book.Workbook?.WBProps?.date1904 === true;
  const isHidden = (name: string): number => book.Workbook?.Sheets?.[book.SheetNames.indexOf(name)]?.Hidden ?? 0;
  const sheets = book.SheetNames.toSorted((a, b) => isHidden(a) - isHidden(b)).map((name): Sheet<Cell> => {
    const { "!data": data = [], "!merges": merges = [] } = book.Sheets[name] ?? {};
    const rows = Array.from(data, (cells) => Array.from(cells ?? [], (cell) => cellOf(cell, date1904)));
    // A label that is merged down several rows holds for each. An amount must count once.
    for (const { s: start, e: end } of merges) {
      const label = rows[start.r]?.[start.c];
      if (typeof label === "string" && start.c === end.c)
        for (const row of rows.slice(start.r, end.r + 1)) row[start.c] = label;
    }
    return { name, rows };
  });
  return { kind: "product", bytes: Buffer.from(JSON.stringify(sheets)) };
}

function open(bytes: Buffer): WorkBook {
  try {
    return read(bytes, { dense: true, cellNF: true, cellHTML: false, cellFormula: false });
  } catch (cause) {
    throw new Error("it is no spreadsheet, is damaged or needs a password; save it as .xlsx or CSV", { cause });
  }
}

function cellOf(cell: CellObject | undefined, date1904: boolean): Cell {
  if (cell?.v === undefined) return null;
  const { t: type, v: value, z, w: shown } = cell;
  if (type === "e") return shown ?? "#ERROR";
  if (typeof value !== "number") return String(value);
  const format = String(z ?? "").replace(/"[^"]*"|\\.|\[(?![hms]+\])[^\]]*\]/gi, "");
  if (value >= 0 && SSF.is_date(format)) {
    const isTime = !/[yd]/i.test(format) && /[hs]/i.test(format);
    const iso = Number.isInteger(value) ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss";
    return SSF.format(isTime ? format : iso, value, { date1904 });
  }
  if (format.includes("%")) return `${Number((value * 100).toFixed(8))}%`;
  return /^00+$/.test(format) ? (shown ?? value) : Number(value.toPrecision(15));
}
