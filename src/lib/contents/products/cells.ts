// A chart needs a spreadsheet's values, not the text that a model reads of it.
import { type CellObject, utils } from "@e965/xlsx";
import { count } from "../../text/words.ts";
import type { Cells } from "../formats/sheets/cell.ts";
import { workbookOf } from "../formats/sheets.ts";
import { type Sheet, widthOf } from "./csv.ts";
import type { Product } from "./product.ts";

export type Cell = string | number | null;

/** A workbook as a JSON list of sheets, with the hidden ones last. */
export async function make(input: Buffer): Promise<Product> {
  const { sheets: all, cells } = workbookOf(input, { mark: () => "" });
  all.sort((a, b) => Number(a.extras.isHidden) - Number(b.extras.isHidden));
  const sheets = all.map(({ name, sheet, extras }): Sheet<Cell> => {
    const { "!data": data = [], "!merges": merges = [] } = sheet;
    const rows = Array.from(data, (row) => Array.from(row ?? [], (cell) => cellOf(cell, cells)));
    // A label that is merged down several rows holds for each. An amount must count once.
    for (const { s: start, e: end } of merges) {
      const label = rows[start.r]?.[start.c];
      if (typeof label === "string" && start.c === end.c)
        for (const row of rows.slice(start.r, end.r + 1)) row[start.c] = label;
    }
    const hidden = [...extras.hiddenRows].filter((row) => widthOf(rows[row] ?? [])).map((row) => row + 1);
    const caveats = mixedUnits(data, cells);
    if (hidden.length > 0) caveats.push(`${count(hidden.length, "hidden row")}, from row ${hidden[0]}`);
    const struck = [...extras.struck].filter((name) => {
      const { r, c } = utils.decode_cell(name);
      return typeof rows[r]?.[c] === "number";
    });
    if (struck.length > 0) caveats.push(`${count(struck.length, "struck-out number")}, from ${struck[0]}`);
    return { name, rows, caveats };
  });
  return { kind: "product", bytes: Buffer.from(JSON.stringify(sheets)) };
}

function cellOf(cell: CellObject | undefined, cells: Cells): Cell {
  if (cell?.v === undefined || cell.t === "z") return null;
  const text = cells.value(cell);
  return typeof cell.v === "number" && `${Number(text)}` === text ? Number(text) : text;
}

function mixedUnits(data: (CellObject[] | undefined)[], cells: Cells): string[] {
  const units: Set<string>[] = [];
  for (const row of data) {
    row?.forEach((cell, column) => {
      const unit =
        cell?.t === "n"
          ? cells
              .withUnit(cell, "")
              .replace(/^-|\[.*/, "")
              .trim()
          : "";
      if (unit) units[column] = (units[column] ?? new Set()).add(unit);
    });
  }
  return units.flatMap((found, column) =>
    found.size > 1 ? `amounts in ${[...found].slice(0, 5).join(" and ")} in column ${utils.encode_col(column)}` : [],
  );
}
