// Each sheet becomes CSV, which a model can read and a program can sum.
import { readFile } from "node:fs/promises";
import { type CellObject, read as readWorkbook, SSF, type WorkBook } from "@e965/xlsx";
import type { Contents, Source } from "./format.ts";

export async function read({ path }: Source): Promise<Contents> {
  const book = open(await readFile(path));
  const date1904 = book.Workbook?.WBProps?.date1904 === true;
  const sheets = book.SheetNames.map((name, index) => {
    const rows = (book.Sheets[name]?.["!data"] ?? []).flatMap((cells) => {
      const texts = Array.from(cells ?? [], (cell) => (cell ? textOf(cell, date1904) : ""));
      return texts.some(Boolean)
        ? texts
            .slice(0, texts.findLastIndex(Boolean) + 1)
            .map(quoted)
            .join()
        : [];
    });
    const hidden = book.Workbook?.Sheets?.[index]?.Hidden ? " (hidden)" : "";
    return `## Sheet: ${name}${hidden}\n${rows.join("\n") || "[Empty]"}\n`;
  });
  return { kind: "text", text: sheets.join("\n"), isData: true };
}

function open(bytes: Buffer): WorkBook {
  try {
    return readWorkbook(bytes, { dense: true, cellNF: true, cellText: false, cellHTML: false, sheetStubs: true });
  } catch (cause) {
    const reason = "it is damaged, needs a password, or is in an old Office format";
    throw new Error(`${reason}; save it as .docx, .xlsx or .pptx, with no password`, { cause });
  }
}

/** Numbers keep their full value, whatever the sheet rounds them to. */
function textOf({ t: type, v: value, f: formula, z, w: shown }: CellObject, date1904: boolean): string {
  // A program that writes formulas need not have worked them out.
  if (type === "z" || value === undefined) return formula ? `=${formula}` : "";
  if (type === "e") return shown ?? ERRORS[Number(value)] ?? "#ERROR";
  if (typeof value !== "number") return type === "b" ? String(value).toUpperCase() : String(value);
  const format = typeof z === "string" ? z.replace(/"[^"]*"|\\./g, "") : "";
  if (value >= 0 && SSF.is_date(format)) return SSF.format(isoFormat(value, format), value, { date1904 }) || `${value}`;
  if (format.includes("%")) return `${Number((value * 100).toPrecision(15))}%`;
  return /^00+$/.test(format) && Number.isInteger(value)
    ? SSF.format(format, value)
    : `${Number(value.toPrecision(15))}`;
}

const ERRORS: Record<number, string> = {
  0: "#NULL!",
  7: "#DIV/0!",
  15: "#VALUE!",
  23: "#REF!",
  29: "#NAME?",
  36: "#NUM!",
  42: "#N/A",
};

/** 03/04/25 means two days, so dates are given in ISO order. */
function isoFormat(serial: number, format: string): string {
  const bare = format.replace(/\[(?![hms]+\])[^\]]*\]/gi, "");
  if (!/[yd]/i.test(bare) && /[hs]/i.test(bare)) return "[hh]:mm:ss";
  return Number.isInteger(serial) ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss";
}

function quoted(text: string): string {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
