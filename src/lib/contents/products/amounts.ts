// Amounts as people write them, for charts and workbooks. What could mean two numbers is never read as one of them.

/** A decimal mark. With "?", either is likely. */
export type Mark = "." | "," | "?";

export interface Amount {
  /** As written: 12 for 12%. */
  value: number;
  /** A currency, "%" or nothing. */
  unit: string;
  /** The number format with which Excel shows it as it was written. */
  format: string;
}

/** Not all of ISO 4217, which would find money in "TOP 10" and "PHP 8". */
const CODES = "USD|EUR|GBP|CHF|JPY|CNY|CAD|AUD|NZD|SEK|NOK|DKK|PLN|CZK|HUF|INR|BRL|MXN|ZAR|SGD|HKD|TWD|KRW|AED";
const CURRENCY = `(?:[A-Z]{1,2})?\\p{Sc}|${CODES}|kr\\.?|Fr\\.|Rs\\.?|zł|Kč|円|元|원`;
const PARTS = new RegExp(
  `^([-+−–(]?)((?:${CURRENCY}) ?)?([-−–(]?)([\\d.,](?:[\\d.,'’ ]*\\d)?)(\\)?)( ?(?:${CURRENCY}|%))?([-)]?)$`,
  "u",
);
/** The whole part, in threes or as in India, and the fraction. A leading zero marks an id. */
const DIGITS = {
  ".": /^(0?|[1-9]\d*|[1-9]\d{0,2}([,'’ ])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(\d+))?$/,
  ",": /^(0|[1-9]\d*|[1-9]\d{0,2}([.'’ ])\d{3}(?:\2\d{3})*)(?:,(\d+))?$/,
};
const IP_ADDRESS = /^[12]?\d?\d(\.[012]\d\d){3}$/;
/** All that Excel keeps. */
const MOST_DIGITS = 15;
const LONGEST = 40;

/** The cells of one column, which settle each other's meaning. `usual` is the mark of the rest of the file. */
export function amountsIn(texts: string[], usual?: Mark): (Amount | undefined)[] {
  const open = texts.filter(isAmbiguous);
  const marks = new Set(open.map((text) => (text.includes(",") ? "," : ".")));
  const own = open.length > 0 ? markOf(texts) : undefined;
  const mark = own ?? usual ?? (marks.size > 1 ? "?" : undefined);
  // Beside 412,50 and 38,20, a third decimal is as unlikely as an English thousand.
  const isOdd = own === "," && !usual && !texts.some((text) => !isAmbiguous(text) && /,(\d|\d{3,})(\D|$)/.test(text));
  return texts.map((text) => {
    if (open.length === 0 || !isAmbiguous(text)) return read(text, ".") ?? read(text, ",");
    if (mark === "?" || (isOdd && text.includes(","))) return undefined;
    const amount = read(text, mark ?? ".");
    // Money seldom has three decimals.
    return !mark && text.includes(".") && amount?.unit && amount.unit !== "%" ? undefined : amount;
  });
}

/** The decimal mark that the texts show beyond doubt, if they show any. */
export function markOf(texts: string[]): Mark | undefined {
  let found: Mark | undefined;
  for (const text of texts) {
    if (!/\d[.,]\d/.test(text)) continue;
    const [point, comma] = [read(text, "."), read(text, ",")];
    if (!point === !comma) continue;
    const mark = point ? "." : ",";
    if (found && found !== mark) return "?";
    found = mark;
  }
  return found;
}

export function isAmount(text: string): boolean {
  return Boolean(read(text, ".") ?? read(text, ","));
}

/** Such as 1.200, which is a thousand times more in Berlin than in London. */
export function isAmbiguous(text: string): boolean {
  return /^\D*[1-9]\d{0,2}[.,]\d{3}\D*$/.test(narrowed(text)) && isAmount(text);
}

function read(text: string, mark: "." | ","): Amount | undefined {
  const parts = text.length <= LONGEST && PARTS.exec(narrowed(text.trim()));
  if (!parts) return undefined;
  const [, early, before = "", late, digits = "", closing, after = "", last] = parts;
  const [, whole, , fraction = ""] = DIGITS[mark].exec(digits) ?? [];
  const sign = `${early}${late}${closing}${last}`.replace(/[−–]/, "-");
  if (whole === undefined || (before && after) || !["", "+", "-", "()"].includes(sign)) return undefined;
  const unit = (before + after).trim();
  const bare = whole.replace(/\D/g, "");
  const isPhone = sign === "+" && !unit && !/[.,]/.test(digits);
  if (isPhone || (bare + fraction).length > MOST_DIGITS || (!unit && IP_ADDRESS.test(digits))) return undefined;

  const size = Number(`${bare}.${fraction}`);
  const number = (bare === whole ? "0" : "#,##0") + (fraction && `.${"0".repeat(fraction.length)}`);
  const shown = unit === "%" ? `${number}%` : `${before && `"${before}"`}${number}${after && `"${after}"`}`;
  const format = { "()": `${shown};(${shown})`, "+": `+${shown};-${shown}` }[sign] ?? shown;
  return { value: sign === "-" || sign === "()" ? 0 - size : size, unit, format };
}

/** Any space becomes a plain one, and so do the wide digits and signs of East Asian keyboards. */
function narrowed(text: string): string {
  return text.replace(/\s/g, " ").replace(/[\uff01-\uff5e]/g, (wide) => wide.normalize("NFKC"));
}
