import { type CellObject, SSF } from "@e965/xlsx";
import { note } from "../markup/marks.ts";

const ERRORS: Record<number, string> = {
  0: "#NULL!",
  7: "#DIV/0!",
  15: "#VALUE!",
  23: "#REF!",
  29: "#NAME?",
  36: "#NUM!",
  42: "#N/A",
};
/** A number of days from which a time is a moment, and no longer a duration: the year 1927. */
const EARLIEST_MOMENT = 10_000;
/** The parts of a number format: quoted, escaped, padding, in brackets, or one sign. */
const TOKEN = /"[^"]*"|[\\_*].|\[[^\]]*\]|General|E[+-]|./gis;
const DIGITS = /^([0#?]|General)$/i;

/** Writes a workbook's cells. Numbers keep their full value, whatever the sheet rounds them to. */
export class Cells {
  readonly #date1904: boolean;
  readonly #formats = new Map<string, { bare: string; isDate: boolean; sections: string[][] }>();

  constructor(date1904: boolean) {
    this.#date1904 = date1904;
  }

  value({ t: type, v: value, f: formula, z, w: shown }: CellObject): string {
    // A program that writes formulas need not have worked them out.
    if (type === "z" || value === undefined) return formula ? `=${formula}` : "";
    if (type === "e") return shown ?? ERRORS[Number(value)] ?? "#ERROR";
    if (typeof value !== "number") return type === "b" ? String(value).toUpperCase() : String(value);
    const { bare, isDate } = this.#format(z);
    if (value >= 0 && isDate)
      return SSF.format(isoFormat(value, bare), value, { date1904: this.#date1904 }) || `${value}`;
    if (bare.includes("%")) return `${Number((value * 100).toPrecision(15))}%`;
    return /^00+$/.test(bare) && Number.isInteger(value) ? SSF.format(bare, value) : `${Number(value.toPrecision(15))}`;
  }

  /** The cell's `value`, with the currency or unit that only its format shows. */
  withUnit({ t: type, v: number, z, w: shown }: CellObject, value: string): string {
    if (type !== "n" || typeof number !== "number") return value;
    const { bare, isDate, sections } = this.#format(z);
    if (isDate) return value;
    // SheetJS loses an .ods's accounting format, but has the text that the cell shows.
    if (sections.length === 0) return value.replace(/^-?/, (sign) => sign + (shown?.match(/\p{Sc}/u)?.[0] ?? ""));
    const tokens = sections[number < 0 ? 1 : number === 0 ? 2 : 0] ?? sections[0] ?? [];
    const [first, last] = [
      tokens.findIndex((token) => DIGITS.test(token)),
      tokens.findLastIndex((token) => DIGITS.test(token)),
    ];
    const before = wordsOf(tokens.slice(0, first < 0 ? undefined : first)).trimStart();
    const after = first < 0 ? "" : wordsOf(tokens.slice(last + 1)).trimEnd();
    // In thousands, by a condition, or as a word, the unit does not fit the full value.
    const isOther =
      /[0#?],+(?![0#?,])|\[[<>=]/.test(bare) ||
      (first < 0 && /\p{L}/u.test(before)) ||
      wordsOf(tokens.slice(first, last)).trim();
    if (isOther) return `${value} ${note("Shown as", shownAs(String(z), number))}`;
    return number < 0 ? `-${before}${value.slice(1)}${after}` : `${before}${value}${after}`;
  }

  #format(z: CellObject["z"]): { bare: string; isDate: boolean; sections: string[][] } {
    const code = typeof z === "string" ? z : "";
    const known = this.#formats.get(code);
    if (known) return known;
    const sections: string[][] = [[]];
    const tokens = code.match(TOKEN) ?? [];
    for (const token of tokens) {
      if (token === ";") sections.push([]);
      else sections.at(-1)?.push(token);
    }
    const bare = code.replace(/"[^"]*"|\\./g, "");
    const format = { bare, isDate: SSF.is_date(bare), sections: wordsOf(tokens).trim() ? sections : [] };
    this.#formats.set(code, format);
    return format;
  }
}

/** What tokens write beside the number. A minus or brackets only repeat its sign. */
function wordsOf(tokens: string[]): string {
  const words = tokens.map((token) => {
    if (/^["\\]/.test(token)) return token.replace(/^["\\]|"$/g, "").replace(/^\s*[-()+]\s*$/, "");
    if (token.startsWith("[")) return /^\[\$([^\]-]*)/.exec(token)?.[1] ?? "";
    return /^([\p{L}\p{Sc}°²³ ])$/u.test(token) ? token : "";
  });
  return words.join("").replace(/\s+/g, " ");
}

function shownAs(format: string, number: number): string {
  try {
    return SSF.format(format, number);
  } catch {
    return `the format ${format}`;
  }
}

/** 03/04/25 means two days, so dates are given in ISO order. */
function isoFormat(serial: number, format: string): string {
  const bare = format.replace(/\[(?![hms]+\])[^\]]*\]/gi, "");
  const isTime = !/[yd]/i.test(bare) && /[hs]/i.test(bare);
  if (isTime && (serial < EARLIEST_MOMENT || bare.includes("["))) return "[hh]:mm:ss";
  return Number.isInteger(serial) && !isTime ? "yyyy-mm-dd" : "yyyy-mm-dd hh:mm:ss";
}
