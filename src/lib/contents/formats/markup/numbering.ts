// Clauses are cited by their numbers, which are not in the text. Formats have the names that Word gives them.

export interface Level {
  format: string;
  /** Such as "%1.%2)", in which %2 stands for the second level's number. */
  pattern: string;
  start: number;
  /** It starts again after an item of a level less deep than this. By default, that is its own. */
  restartsAbove?: number;
  /** Gives the numbers of all levels in digits. */
  isLegal?: boolean;
}

const ROMAN = Object.entries({
  m: 1000,
  cm: 900,
  d: 500,
  cd: 400,
  c: 100,
  xc: 90,
  l: 50,
  xl: 40,
  x: 10,
  ix: 9,
  v: 5,
  iv: 4,
  i: 1,
});
const LATIN = "abcdefghijklmnopqrstuvwxyz";
const ALPHABETS: Record<string, string> = {
  lowerLetter: LATIN,
  upperLetter: LATIN.toUpperCase(),
  russianLower: "абвгдежзиклмнопрстуфхцчшщыэюя",
  russianUpper: "АБВГДЕЖЗИКЛМНОПРСТУФХЦЧШЩЫЭЮЯ",
};
const ORDINALS: Record<string, string> = { one: "st", two: "nd", few: "rd" };

/** Any other way of counting is given in digits. */
export function numeral(number: number, format: string): string {
  if (format === "none" || format === "bullet") return "";
  if (!(number >= (format === "ordinal" || format === "decimalZero" ? 0 : 1) && number < 4000)) return `${number}`;
  const letters = Object.hasOwn(ALPHABETS, format) && ALPHABETS[format];
  if (letters) return letters.charAt((number - 1) % letters.length).repeat(Math.ceil(number / letters.length));
  if (format === "decimalZero") return `${number}`.padStart(2, "0");
  if (format === "ordinal") {
    return `${number}${ORDINALS[new Intl.PluralRules("en", { type: "ordinal" }).select(number)] ?? "th"}`;
  }
  if (!format.endsWith("Roman")) return `${number}`;
  let rest = number;
  const signs = ROMAN.map(([sign, value]) => {
    const times = Math.floor(rest / value);
    rest %= value;
    return sign.repeat(times);
  });
  return format === "upperRoman" ? signs.join("").toUpperCase() : signs.join("");
}

/** Counts an item in `counts`, which holds the number that each level has reached, and gives its label. */
export function nextLabel(levels: (Level | undefined)[], counts: (number | undefined)[], depth: number): string {
  const level = levels[depth];
  for (let above = 0; above < depth; above++) counts[above] ??= levels[above]?.start ?? 1;
  counts[depth] = (counts[depth] ?? (level?.start ?? 1) - 1) + 1;
  for (let below = depth + 1; below < counts.length; below++) {
    if (depth < (levels[below]?.restartsAbove ?? below)) counts[below] = undefined;
  }
  if (!level || level.format === "bullet") return "-";
  return level.pattern.replace(/%([1-9])/g, (_, digit: string) => {
    const { format = "decimal", start = 1 } = levels[Number(digit) - 1] ?? {};
    return numeral(counts[Number(digit) - 1] ?? start, level.isLegal && format !== "decimalZero" ? "decimal" : format);
  });
}
