// Each sheet becomes CSV twice: with its units and notes for a model, and bare for a program.
import { type CellObject, read as readWorkbook, type WorkBook, type WorkSheet } from "@e965/xlsx";
import { Archive } from "../../files/archive.ts";
import { bytesOf, type Contents, damaged, locked, type Pictures, type Source } from "./format.ts";
import { comment, link, note, type PictureMarks, styled } from "./markup/marks.ts";
import { Cells } from "./sheets/cell.ts";
import { cellName, Extras } from "./sheets/extras.ts";
import { odsExtras } from "./sheets/ods-extras.ts";
import { addLooks } from "./sheets/xls-extras.ts";
import { RICH, richText, xlsxExtras } from "./sheets/xlsx-extras.ts";

/** In an .xls, how the record of a rectangle, oval, chart, text box, picture, tick box or other shape begins. */
const DRAWING_RECORDS = [2, 3, 5, 6, 8, 11, 30].map((kind) => Buffer.of(0x15, 0, 0x12, 0, kind, 0));
const NO_DRAWINGS = "This workbook's text boxes, charts and pictures are not read. For those, save it as .xlsx";

/** A time that is stored just short of a second, which SheetJS would cut off. */
const NEARLY = /(office:time-value="PT\d+H\d+M)(\d+)\.999\d*/g;

export interface Workbook {
  sheets: { name: string; sheet: WorkSheet; extras: Extras }[];
  cells: Cells;
  /** It has drawings that are not read. */
  isPartial: boolean;
}

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const { sheets: all, cells, isPartial } = workbookOf(await bytesOf(source), pictures);
  const sheets = all.map(({ name, sheet, extras }) => {
    const heading = `## Sheet: ${name}${extras.isHidden ? " (hidden)" : ""}`;
    const { text, data } = linesOf(sheet, extras, cells);
    const whole = (lines: string[]): string => `${heading}\n${lines.join("\n") || "[Empty]"}\n`;
    return { text: whole(text.concat(extras.drawings.map(quoted))), data: whole(data) };
  });
  const text = [...sheets.map((sheet) => sheet.text), ...(isPartial ? [note(NO_DRAWINGS)] : [])].join("\n");
  return { kind: "text", text, data: sheets.map((sheet) => sheet.data).join("\n") };
}

export function workbookOf(bytes: Buffer, pictures: PictureMarks): Workbook {
  const archive = bytes.toString("latin1", 0, 2) === "PK" ? new Archive(bytes) : undefined;
  archive?.checkSize();
  const extrasOf = archive?.has("xl/workbook.xml") ? xlsxExtras : archive?.has("content.xml") ? odsExtras : undefined;
  const found = archive && extrasOf?.(archive, pictures);
  const book = open((archive && withWholeSeconds(archive)) ?? bytes, {
    cellStyles: !found,
    cellText: extrasOf === odsExtras,
  });
  const sheets = book.SheetNames.map((name, index) => {
    const sheet = book.Sheets[name] ?? {};
    const extras = found?.get(name) ?? hiddenIn(sheet);
    extras.isHidden ||= Boolean(book.Workbook?.Sheets?.[index]?.Hidden);
    return { name, sheet, extras };
  });
  if (bytes.toString("hex", 0, 4) === "d0cf11e0")
    addLooks(
      bytes,
      sheets.map(({ extras }) => extras),
    );
  const isPartial = archive
    ? !found && archive.entries.some(({ name }) => name.startsWith("xl/drawings/drawing"))
    : DRAWING_RECORDS.some((record) => bytes.includes(record));
  return { sheets, cells: new Cells(book.Workbook?.WBProps?.date1904 === true), isPartial };
}

function withWholeSeconds(archive: Archive): Buffer | undefined {
  const xml = archive.text("content.xml");
  const rounded = xml.replace(NEARLY, (_, start: string, seconds: string) => `${start}${Number(seconds) + 1}`);
  return rounded === xml ? undefined : archive.with([["content.xml", rounded]]);
}

/** Hidden rows come only with the styles, which are slow to read. */
function open(bytes: Buffer, costly: { cellStyles: boolean; cellText: boolean }): WorkBook {
  try {
    return readWorkbook(bytes, {
      dense: true,
      cellNF: true,
      cellHTML: false,
      sheetStubs: true,
      ...costly,
    });
  } catch (cause) {
    throw /password|encrypt/i.test(String(cause)) ? locked(cause) : damaged(cause);
  }
}

function hiddenIn(sheet: WorkSheet): Extras {
  const extras = new Extras();
  sheet["!rows"]?.forEach((row, index) => void (row?.hidden && extras.hiddenRows.add(index)));
  sheet["!cols"]?.forEach((column, index) => void (column?.hidden && extras.hiddenColumns.add(index)));
  return extras;
}

function linesOf(sheet: WorkSheet, extras: Extras, cells: Cells): { text: string[]; data: string[] } {
  const lines = { text: [] as string[], data: [] as string[] };
  const unmarked = new Set(extras.hiddenColumns);
  const hasLooks = extras.struck.size + extras.texts.size > 0;

  function shown(cell: CellObject, value: string, row: number, column: number): string {
    const name = hasLooks ? cellName(row, column) : "";
    const rich =
      extras.texts.get(name) ?? (typeof cell.r === "string" && RICH.test(cell.r) ? richText(cell.r) : undefined);
    let text = rich ?? cells.withUnit(cell, value);
    if (!rich && extras.struck.has(name)) text = styled(text, { strikethrough: true });
    if (cell.l || cell.f) text = link(text, cell.l?.Target ?? /^HYPERLINK\("([^"]+)"[,;)]/i.exec(cell.f ?? "")?.[1]);
    if (cell.c)
      text = [text, ...cell.c.map(({ a, t }) => comment(t?.startsWith(`${a}:`) ? "" : a, t))].join(" ").trim();
    return text && unmarked.delete(column) ? `${note("Hidden column")} ${text}` : text;
  }

  sheet["!data"]?.forEach((row: (CellObject | undefined)[] | undefined, index: number) => {
    const values = Array.from(row ?? [], (cell) => (cell ? cells.value(cell) : ""));
    const texts = values.map((value, column) => (row?.[column] ? shown(row[column], value, index, column) : ""));
    const first = texts.findIndex(Boolean);
    if (first >= 0 && extras.hiddenRows.has(index)) texts[first] = `${note("Hidden row")} ${texts[first]}`;
    const data = lineOf(values);
    if (data) lines.data.push(data);
    if (first >= 0) lines.text.push(texts.every((text, column) => text === values[column]) ? data : lineOf(texts));
  });
  return lines;
}

function lineOf(texts: string[]): string {
  return texts
    .slice(0, texts.findLastIndex(Boolean) + 1)
    .map(quoted)
    .join();
}

function quoted(text: string): string {
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}
