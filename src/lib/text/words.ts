import { distance } from "fastest-levenshtein";

/** At most `limit` UTF-16 units, with no surrogate pair torn. */
export function cut(text: string, limit: number): string {
  return text.length <= limit ? text : `${untorn(text.slice(0, limit - 1))}…`;
}

/** Keeps both ends, where a long message says what it is about and what it asks. */
export function cutMiddle(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const end = text.slice(text.length - half).replace(/^[\udc00-\udfff]/, "");
  return `${cut(text, limit - half)}${end}`;
}

/** Keeps both ends, and says that the middle is missing. */
export function abridge(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const gap = `\n[Cut here to fit: the whole has ${text.length} characters.]\n`;
  const half = Math.max(0, Math.floor((limit - gap.length) / 2));
  return `${text.slice(0, half)}${gap}${text.slice(text.length - half)}`.toWellFormed();
}

export function oneLine(text: string): string {
  return text.replace(/\s+/g, " ").trim();
}

/** On one line, and cut to `limit`. */
export function brief(text: string, limit: number): string {
  return cut(oneLine(text), limit);
}

/** As many items, from the start, as fit in `room`. */
export function takeWithin<Item>(items: Item[], room: number, sizeOf: (item: Item) => number): Item[] {
  let left = room;
  return items.filter((item) => {
    left -= sizeOf(item);
    return left >= 0;
  });
}

export function dollars(usd: number): string {
  return `$${usd.toFixed(usd > 0 && usd < 0.01 ? 4 : 2)}`;
}

export function count(amount: number, noun: string): string {
  return `${amount.toLocaleString("en-US")} ${noun}${amount === 1 ? "" : noun.endsWith("ch") ? "es" : "s"}`;
}

/** The candidates in order of likeness to `word`; those that contain it come first. */
export function nearest(word: string, candidates: readonly string[]): string[] {
  const wanted = cut(word.toLowerCase(), 200);
  const gap = (candidate: string): number => distance(wanted, candidate) - (candidate.includes(wanted) ? 1000 : 0);
  return candidates
    .map((candidate) => ({ candidate, gap: gap(candidate.toLowerCase()) }))
    .sort((a, b) => a.gap - b.gap)
    .map(({ candidate }) => candidate);
}

/** The candidate of which `word` is plausibly a misspelling, a shortening or a plural. */
export function meantBy(word: string, candidates: readonly string[]): string | undefined {
  const wanted = word.toLowerCase();
  const letters = (text: string): string => [...text].sort().join("");
  return nearest(word, candidates).find((candidate) => {
    const known = candidate.toLowerCase();
    const isPart = wanted.length >= 4 && known.includes(wanted);
    return isPart || letters(known) === letters(wanted) || distance(wanted, known) <= Math.max(1, wanted.length / 4);
  });
}

/** Whether a name fits a pattern, which is a name or `prefix*`. */
export function fits(name: string, pattern: string): boolean {
  return pattern.endsWith("*") ? name.startsWith(pattern.slice(0, -1)) : name === pattern;
}

/** Discord's small, dim text. */
export function small(text: string): string {
  return text
    .split("\n")
    .filter((line) => line.trim())
    .map((line) => `-# ${line.trim()}`)
    .join("\n");
}

/** A post without the small text that the bot adds under it. */
export function withoutSmallPrint(text: string): string {
  const lines = text.split("\n");
  return lines.slice(0, lines.findLastIndex((line) => !line.startsWith("-# ")) + 1).join("\n");
}

/** The candidates that hold every word that was typed, for completion. */
export function matching(typed: string, candidates: readonly string[]): string[] {
  const words = typed.toLowerCase().split(/\s+/);
  return candidates.filter((candidate) => words.every((word) => candidate.toLowerCase().includes(word)));
}

/** Rows of names and numbers, lined up for a fixed-width font. */
export function columns(rows: string[][], flushRight: number[] = []): string {
  const widthOf = (column: number): number => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  const widths = Array.from({ length: Math.max(0, ...rows.map((row) => row.length)) }, (_, column) => widthOf(column));
  const pad = (cell: string, column: number): string =>
    flushRight.includes(column) ? cell.padStart(widths[column] ?? 0) : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** A slice without the half of a character at its end. */
export function untorn(slice: string): string {
  return slice.replace(/[\ud800-\udbff]$/, "");
}
