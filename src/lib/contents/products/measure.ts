// How much room text takes. The reader's fonts are not known, so widths err on the large side.
import { isAmount } from "./amounts.ts";
import { type Align, type Run, type Table, textOf } from "./markdown.ts";

/** A table, or some of its columns, at a size of letters at which it fits. Lengths are in points. */
export interface Fitted extends Table {
  size: number;
  widths: number[];
}

/** Between a cell's text and its left or right edge. */
export const PADDING = 5;
/** In ems. A longer word, such as a web address, is broken before its column grows. */
const LONGEST_WORD = 16;
const PICTURE_EMS = 10;
const SQUARE = "\\u2e80-\\ud7af\\uf900-\\ufaff\\uff01-\\uff60\\u{1f000}-\\u{3ffff}";
/** A line may break after a space, and around any Chinese or Japanese letter. */
const WORDS = new RegExp(`\\n|[^ \\t\\n${SQUARE}]+[ \\t]*|[ \\t]+|.`, "gsu");
const WIDTHS: [RegExp, number][] = [
  [/[\p{M}\p{Cf}\n]/u, 0],
  [/[ijlI.,:;'|! ]/, 0.33],
  [/[frt()[\]/-]/, 0.42],
  [new RegExp(`[mwMW@%—…жшщюыфмЖШЩЮЫФМ\\t${SQUARE}]`, "u"), 1],
  [/\p{Extended_Pictographic}/u, 1.25],
  [/[\p{sc=Latin}\p{sc=Greek}\p{sc=Cyrillic}\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Thai}\d$€£"](?<!\p{Lu})/u, 0.64],
];
const known = new Map<string, number>();
const graphemes = new Intl.Segmenter();

/** In ems. */
export function emsOf({ text, bold, code }: Run): number {
  let ems = 0;
  for (const letter of text) {
    const width = known.get(letter) ?? WIDTHS.find(([letters]) => letters.test(letter))?.[1] ?? 0.78;
    known.set(letter, width);
    ems += code && letter < "\x7f" ? 0.61 : width;
  }
  return bold ? ems * 1.14 : ems;
}

export function wordsOf(run: Run): Run[] {
  return (run.text.match(WORDS) ?? []).map((text) => ({ ...run, text }));
}

/** A word in pieces of at most `ems`. */
export function piecesOf(word: Run, ems: number): Run[] {
  if (emsOf({ ...word, text: word.text.trimEnd() }) <= ems) return [word];
  const pieces: Run[] = [];
  let left = 0;
  for (const { segment: text } of graphemes.segment(word.text)) {
    const [width, last] = [emsOf({ ...word, text }), pieces.at(-1)];
    if (last && width <= left) last.text += text;
    else {
      pieces.push({ ...word, text });
      left = ems;
    }
    left -= width;
  }
  return pieces;
}

/** The lines that the runs take in a width of `ems`. Together they hold all the text, line breaks too. */
export function wrap(runs: Run[], ems: number): Run[][] {
  const lines: Run[][] = [[]];
  let left = ems;
  for (const word of runs.flatMap(wordsOf).flatMap((each) => piecesOf(each, ems))) {
    const isFull = left < ems && emsOf({ ...word, text: word.text.trimEnd() }) > left;
    if (isFull || lines.at(-1)?.at(-1)?.text === "\n") {
      lines.push([]);
      left = ems;
    }
    lines.at(-1)?.push(word);
    left -= emsOf(word);
  }
  return lines;
}

/**
 * The table at the largest of `sizes` at which no word breaks. One that is too wide even at the last becomes several,
 * each of which starts with the first column.
 */
export function fitTable(table: Table, width: number, sizes: number[]): Fitted[] {
  const { rows, aligns, rtl } = table;
  const columns = (rows[0] ?? []).map((_, index) => {
    const cells = rows.map((row) => row[index] ?? []);
    let [least, most] = [1, 1];
    for (const runs of cells) {
      const ems = runs.reduce((sum, run) => sum + (run.picture ? PICTURE_EMS : emsOf(run)), 0);
      most = Math.max(most, ems);
      if (ems <= least) continue;
      // An amount stays on one line, spaces and all.
      const words =
        isAmount(textOf(runs)) || runs.some(({ picture }) => picture) ? [ems] : runs.flatMap(wordsOf).map(emsOf);
      least = words.reduce(
        (widest, word) => Math.max(widest, Math.min(word, LONGEST_WORD)),
        Math.max(least, Math.min(ems, 4)),
      );
    }
    const texts = cells.slice(1).map(textOf).filter(Boolean);
    const isNumeric = index > 0 && texts.length > 0 && texts.every(isAmount);
    const align: Align | null = aligns[index] ?? (isNumeric && !rtl ? "right" : null);
    return { index, least, most: Math.max(least, most), align };
  });
  type Column = (typeof columns)[number];
  const total = (some: Column[], key: "least" | "most", size: number): number =>
    some.reduce((sum, column) => sum + column[key] * size + 2 * PADDING + 1, 0);
  const size = sizes.find((each) => total(columns, "least", each) <= width) ?? sizes.at(-1) ?? 0;
  const groups = [columns.slice(0, 2)];
  for (const column of columns.slice(2)) {
    const last = groups.at(-1) ?? [];
    if (total([...last, column], "least", size) <= width) last.push(column);
    else groups.push([...columns.slice(0, 1), column]);
  }
  return groups.map((group) => {
    // Spare room goes first to the columns whose text would wrap, by the root so that short ones are not starved.
    const spare = width - total(group, "least", size);
    const isRoomy = total(group, "most", size) <= width;
    const wants = group.map(({ least, most }) => Math.sqrt(most - least));
    const wanted = wants.reduce((sum, want) => sum + want, 0) || 1;
    const widths = group.map((column, place) =>
      isRoomy
        ? total([column], "most", size) * Math.min(1.6, width / total(group, "most", size))
        : total([column], "least", size) + (spare * (wants[place] ?? 0)) / wanted,
    );
    const own = rows.map((row) => group.map(({ index }) => row[index] ?? []));
    return { ...table, rows: own, aligns: group.map(({ align }) => align), size, widths };
  });
}
