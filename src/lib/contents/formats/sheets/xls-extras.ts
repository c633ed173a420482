// SheetJS drops an .xls's fonts, so raised and struck text is found in its records, as [MS-XLS] lays them out.
import { CFB } from "@e965/xlsx";
import { type Look, runsText } from "../markup/marks.ts";
import { cellName, type Extras } from "./extras.ts";

const RECORD = { font: 0x31, style: 0xe0, strings: 0xfc, more: 0x3c, sheet: 0x85, text: 0xfd, numbers: 0xbd };
/** A text, a formula and two kinds of number. Each begins with its row, column and style. */
const CELLS = [RECORD.text, 0x06, 0x203, 0x27e];

/** Adds to the extras of each sheet, which are in the workbook's order. */
export function addLooks(file: Buffer, sheets: Extras[]): void {
  const stream = CFB.find(CFB.read(file, { type: "buffer" }), "/Workbook")?.content;
  const bytes = Buffer.from(stream ?? []);
  const fonts: Look[] = [];
  const struck: (boolean | undefined)[] = [];
  const starts: number[] = [];
  const table: Buffer[] = [];
  let texts: (string | undefined)[] | undefined;
  let extras: Extras | undefined;
  let kind = 0;
  for (let at = 0; at + 4 <= bytes.length; at += 4 + bytes.readUInt16LE(at + 2)) {
    if (bytes.readUInt16LE(at) !== RECORD.more) kind = bytes.readUInt16LE(at);
    else if (kind !== RECORD.strings) continue;
    const data = bytes.subarray(at + 4, at + 4 + bytes.readUInt16LE(at + 2));
    const word = (index: number): number => (2 * index + 2 <= data.length ? data.readUInt16LE(2 * index) : 0);
    const mark = (column: number, style: number): unknown =>
      struck[style] && extras?.struck.add(cellName(word(0), column));
    extras = sheets[starts.indexOf(at)] ?? extras;
    if (kind === RECORD.font) {
      // There is no font number 4.
      if (fonts.length === 4) fonts.push({});
      fonts.push({ strikethrough: (word(1) & 8) > 0, superscript: word(4) === 1, subscript: word(4) === 2 });
    } else if (kind === RECORD.style) struck.push(fonts[word(0)]?.strikethrough);
    else if (kind === RECORD.sheet) starts.push(word(0) + 2 ** 16 * word(1));
    else if (kind === RECORD.strings) table.push(data);
    else if (kind === RECORD.numbers) {
      for (let cell = 0; 6 * cell + 12 <= data.length; cell++) mark(word(1) + cell, word(2 + 3 * cell));
    } else if (CELLS.includes(kind)) mark(word(1), word(2));
    if (kind !== RECORD.text) continue;
    texts ??= fonts.some(isMarked) ? richTexts(table, fonts) : [];
    const text = texts[word(3) + 2 ** 16 * word(4)];
    if (text) extras?.texts.set(cellName(word(0), word(1)), text);
  }
}

function isMarked(look: Look): boolean {
  return Object.values(look).includes(true);
}

/** Of the shared strings, those that have marks. The table is cut into records anywhere. */
function richTexts(records: Buffer[], fonts: Look[]): (string | undefined)[] {
  const bytes = Buffer.concat(records);
  const cuts = new Set<number>();
  let at = 0;
  for (const { length } of records) {
    at += length;
    cuts.add(at);
  }
  at = 8;
  const next = (size: number): number => {
    at += size;
    return at <= bytes.length ? bytes.readUIntLE(at - size, size) : 0;
  };
  const texts: (string | undefined)[] = [];
  while (at < bytes.length) {
    const [length, flags] = [next(2), next(1)];
    const [changes, ruby] = [flags & 8 ? next(2) : 0, flags & 4 ? next(4) : 0];
    let [text, width] = ["", 1 + (flags & 1)];
    while (text.length < length) {
      // After a cut, a byte says again how wide the letters are.
      if (cuts.has(at)) width = 1 + (next(1) & 1);
      text += String.fromCharCode(next(width));
    }
    const looks = [{ start: 0 }, ...Array.from({ length: changes }, () => ({ start: next(2), ...fonts[next(2)] }))];
    const runs = looks.map(({ start, ...look }, index) => ({
      ...look,
      text: text.slice(start, looks[index + 1]?.start),
    }));
    texts.push(runs.some(isMarked) ? runsText(runs) : undefined);
    at += ruby;
  }
  return texts;
}
