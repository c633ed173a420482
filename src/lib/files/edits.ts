import { cut } from "../text/words.ts";
import type { Redact } from "./pages.ts";

export interface Edit {
  oldText: string;
  newText: string;
  /** Otherwise `oldText` must occur exactly once. */
  replaceAll?: boolean;
}

/** A part of a text, and what takes its place. */
interface Span {
  start: number;
  end: number;
  text: string;
}

const LOOKALIKES: [RegExp, string][] = [
  [/(?<![\t\p{Zs}])[\t\p{Zs}]+(?=\r?\n)|\r(?=\n)|[\u00ad\u200b\u200e\u200f\u2060\ufeff]/u, ""],
  [/(?! )\p{Zs}/u, " "],
  [/[‘’]/u, "'"],
  [/[“”]/u, '"'],
  [/[\u2010-\u2014\u2212]/u, "-"],
];
/** One group for each kind of lookalike, and then letters that are stored in parts. */
const UNSEEN = new RegExp(
  `${LOOKALIKES.map(([{ source }]) => `(${source})`).join("|")}|\\P{M}\\p{M}+|[\\u1100-\\u11ff]+`,
  "gu",
);
/** A line, or a part of a long one. */
const PIECE = /[^\n]{0,299}\n|[^\n]{1,300}/g;
const LONGEST_QUOTE = 2000;

/** Makes all the edits, or throws. Each quotes the text as it was, or as the edits before it leave it. */
export function applyEdits(text: string, edits: Edit[], redact: Redact): string {
  const found = edits.map((edit) => spansOf(text, edit));
  const spans = found.flat().sort((a, b) => a.start - b.start);
  const areApart = spans.every(({ start }, index) => start >= (spans[index - 1]?.end ?? 0));
  if (areApart && edits.every((edit, index) => isClear(edit, found[index] ?? []))) return spliced(text, spans);

  return edits.reduce((edited, edit, index) => {
    const own = spansOf(edited, edit);
    if (isClear(edit, own)) return spliced(edited, own);
    const which = edits.length > 1 ? ` in edit ${index + 1}` : "";
    throw new Error(`Nothing was changed: the text to replace${which} ${problemWith(edit, own, edited, redact)}`);
  }, text);
}

function isClear({ replaceAll }: Edit, spans: Span[]): boolean {
  return spans.length === 1 || (replaceAll === true && spans.length > 1);
}

function problemWith({ oldText }: Edit, spans: Span[], text: string, redact: Redact): string {
  if (oldText === "") return "is empty. Quote the text as it stands in the file.";
  if (spans.length > 1) return "is in the file more than once. Include more of the lines around it, or set replaceAll.";
  // Masked before it is cut, which could leave half a secret.
  return `is not in the file. ${nearestTo(oldText, redact(text))}`;
}

/** Exact matches, or else those that look the same. Line breaks are written in the file's own style. */
function spansOf(text: string, { oldText, newText, replaceAll }: Edit): Span[] {
  const lineBreak = /\r?\n/.exec(text)?.[0];
  const styled = (part: string): string => (lineBreak ? part.replace(/\r?\n/g, lineBreak) : part);
  // The file's own style goes first, so that a leading "\n" does not match half of a "\r\n".
  const exact = [styled(oldText), oldText].find((spelling) => text.includes(spelling));
  if (exact !== undefined) {
    const replacement = styled(newText);
    return placesOf(exact, text, replaceAll).map((start) => ({ start, end: start + exact.length, text: replacement }));
  }

  const unseen = unseenIn(text);
  const wanted = spliced(oldText, unseenIn(oldText));
  const originalAt = positionsBefore(unseen);
  const quoted = oldText.split(/\r?\n/);
  return placesOf(wanted, spliced(text, unseen), replaceAll).map((place) => {
    const first = originalAt(place, "start");
    const start = text.startsWith("\r\n", first - 1) && first > 0 ? first - 1 : first;
    const end = originalAt(place + wanted.length, "end");
    // Lines that were quoted only to find the place stay as the file has them.
    const actual = text.slice(start, end).split(/\r?\n/);
    const lines = newText.split(/\r?\n/).map((line, index) => {
      return actual[quoted[index] === line ? index : quoted.indexOf(line)] ?? line;
    });
    return { start, end, text: styled(lines.join("\n")) };
  });
}

/** Without `all` it stops at the second, which may overlap the first. */
function placesOf(part: string, text: string, all = false): number[] {
  const places: number[] = [];
  for (let at = part ? text.indexOf(part) : -1; at >= 0 && (all || places.length < 2); ) {
    places.push(at);
    at = text.indexOf(part, at + (all ? part.length : 1));
  }
  return places;
}

function spliced(text: string, spans: Span[]): string {
  const parts = spans.map((span, index) => text.slice(spans[index - 1]?.end ?? 0, span.start) + span.text);
  return parts.join("") + text.slice(spans.at(-1)?.end ?? 0);
}

/** What a reader cannot tell from plainer text, with that text. */
function unseenIn(text: string): Span[] {
  return Array.from(text.matchAll(UNSEEN), (match) => ({
    start: match.index,
    end: match.index + match[0].length,
    text: LOOKALIKES.find((_, kind) => match[kind + 1] !== undefined)?.[1] ?? match[0].normalize(),
  }));
}

/** Maps rising positions in a spliced text back. What was cut out at a match's edge stays outside the match. */
function positionsBefore(spans: Span[]): (position: number, edge: "start" | "end") => number {
  let next = 0;
  let shift = 0;
  return (position, edge) => {
    for (let span = spans[next]; span; span = spans[++next]) {
      const isPassed = span.start - shift + span.text.length <= position;
      if (!isPassed || (edge === "end" && span.start - shift === position)) break;
      shift += span.end - span.start - span.text.length;
    }
    return position + shift;
  };
}

/** Quotes the run of lines that shares the most three-letter sequences with `wanted`. */
function nearestTo(wanted: string, text: string): string {
  const triplesOf = (part: string): string[] => Array.from(part.slice(2), (_, at) => part.slice(at, at + 3));
  const known = new Set(triplesOf(wanted.toLowerCase()));
  const size = wanted.match(PIECE)?.length ?? 1;
  const pieces = text.match(PIECE) ?? [];
  const scores = pieces.map((piece) => new Set(triplesOf(piece.toLowerCase()).filter((each) => known.has(each))).size);
  let best = { score: 0, last: 0 };
  let score = 0;
  for (const [last, own] of scores.entries()) {
    score += own - (scores[last - size] ?? 0);
    if (score > best.score) best = { score, last };
  }
  if (best.score === 0) return "Nothing in it is like that text. Read the file.";
  const first = Math.max(0, best.last - size);
  const line = pieces.slice(0, first).filter((piece) => piece.endsWith("\n")).length + 1;
  const quote = cut(pieces.slice(first, best.last + 2).join(""), LONGEST_QUOTE);
  return `Quote it exactly, tabs and spaces included. The nearest text, from line ${line}:\n${quote}`;
}
