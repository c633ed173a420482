// How every format writes what plain text would lose. The words themselves are never escaped.
import { oneLine } from "../../../text/words.ts";

export interface Look {
  superscript?: boolean;
  subscript?: boolean;
  strikethrough?: boolean;
  isHidden?: boolean;
}

export interface PictureMarks {
  /** What stands for the next picture in the text. `load` gives nothing if the picture is only linked. */
  mark(description: string | undefined, load: () => Uint8Array | undefined): string;
}

const LEVEL = "0123456789+-−=()";
const RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾";
const LOWERED = "₀₁₂₃₄₅₆₇₈₉₊₋₋₌₍₎";
/** These mean the same on the line. */
const ORNAMENT = /^(st|nd|rd|th|[®™©°*†‡.,]+|\[.*\])$/;

/** Levels, spans and repeats are numbers that the file states, and must not blow its text up. */
export function bounded(stated: string | number | undefined, least: number, most: number): number {
  return Math.min(most, Math.max(least, Math.trunc(Number(stated)) || 0));
}

export function note(label: string, text = ""): string {
  return `[${[label, oneLine(text)].filter(Boolean).join(": ")}]`;
}

export function comment(author: string | undefined, text: string): string {
  return note(author?.trim() ? `Comment by ${oneLine(author)}` : "Comment", text);
}

export function styled(text: string, { superscript, subscript, strikethrough, isHidden }: Look): string {
  return inside(text, (words) => {
    const moved = superscript ? shifted(words, RAISED, "^") : subscript ? shifted(words, LOWERED, "_") : words;
    const marked = strikethrough ? `~~${moved}~~` : moved;
    return isHidden ? note("Hidden text", marked) : marked;
  });
}

export interface Run extends Look {
  text: string;
  address?: string;
  /** It is a form's prompt, and no answer. */
  isPrompt?: boolean;
  /** Notes that hang on it. */
  after?: string;
}

/** Editors cut text into runs anywhere, even inside a number, so neighbours that look alike are marked as one. */
export function runsText(runs: Run[]): string {
  const looks = ["superscript", "subscript", "strikethrough", "isHidden", "isPrompt"] as const;
  const write = (alike: Run[]): string => {
    const [text, last] = [alike.map((run) => run.text).join(""), alike.at(-1)];
    return (last?.isPrompt ? note("Not filled in", text) : styled(text, last ?? {})) + (last?.after ?? "");
  };
  const texts = stretches(runs, (a, b) => a.address === b.address).map((linked) => {
    const alike = stretches(linked, (a, b) => !a.after && looks.every((look) => !a[look] === !b[look]));
    return link(alike.map(write).join(""), linked[0]?.address);
  });
  return texts.join("");
}

function stretches(runs: Run[], belongTogether: (a: Run, b: Run) => boolean): Run[][] {
  const groups: Run[][] = [];
  for (const [index, run] of runs.entries()) {
    const before = runs[index - 1];
    if (before && belongTogether(before, run)) groups.at(-1)?.push(run);
    else groups.push([run]);
  }
  return groups;
}

function shifted(words: string, signs: string, operator: string): string {
  if (ORNAMENT.test(words)) return words;
  const moved = Array.from(words, (sign) => signs[LEVEL.indexOf(sign)]);
  return moved.every(Boolean) ? moved.join("") : `${operator}(${words})`;
}

export function link(text: string, address: string | undefined): string {
  if (!address || address.startsWith("#")) return text;
  return inside(text, (words) => ([words, `mailto:${words}`].includes(address) ? words : `[${words}](${address})`));
}

/** Leaves the white space at both ends outside the change. */
function inside(text: string, change: (words: string) => string): string {
  const words = text.trim();
  return words ? text.replace(words, () => change(words)) : text;
}

export function item(depth: number, label: string, text = ""): string {
  return `${"  ".repeat(bounded(depth, 0, 8))}${label && `${label} `}${text}`;
}

/** Every row is as wide as the widest, so that a value stays in its column. */
export function table(rows: (string | undefined)[][]): string {
  const length = rows.reduce((most, row) => Math.max(most, row.length), 0);
  const line = (cells: (string | undefined)[]): string =>
    `| ${Array.from({ length }, (_, column) => oneLine(cells[column] ?? "").replaceAll("|", "\\|")).join(" | ")} |`;
  const [first, ...rest] = rows;
  return first ? [first, Array(length).fill("---"), ...rest].map(line).join("\n") : "";
}

export function joined(blocks: string[]): string {
  return blocks.filter((block) => block.trim()).join("\n\n");
}
