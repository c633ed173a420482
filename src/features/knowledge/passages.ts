// Cuts a document's text into the pieces that a search finds.
import { brief, cut, untorn } from "../../lib/text/words.ts";

export interface Passage {
  /** Where it starts in the text, in characters. */
  start: number;
  /** What a citation needs: its page, and the headings above it. */
  place: string;
  text: string;
}

export const LONGEST_PASSAGE = 1600;
const MARK = /^(?:\[Page (\d+)\]|(#{1,6}) +(\S.*)|(```|~~~).*)$/gm;
/** The better places to cut come first. */
const BREAKS = [/\n\s*\n/g, /\n/g, /[.!?]\s|[。！？]/g, /\s/g];

/** Together and in order they are the whole text. `isTable`: its first line names the columns of the rest. */
export function passagesOf(text: string, isTable = false): Passage[] {
  const passages: Passage[] = [];
  const headings: string[] = [];
  let page = "";
  let fence: string | undefined;
  /** Where the section began, and where its marks end. */
  let [start, body] = [0, 0];

  const endSection = (end: number): void => {
    const place = [page, headings.filter(Boolean).join(" > ")].filter(Boolean).join(", ");
    const isSheet = isTable || headings.at(-1)?.startsWith("Sheet: ");
    const columns = isSheet
      ? `columns: ${cut(
          text
            .slice(body, body + 1000)
            .trim()
            .split("\n")[0] ?? "",
          300,
        )}`
      : "";
    for (let from = start; from < end; ) {
      const to = cutBefore(text, from, end);
      // Rows mean little without their heading row.
      const where = [place, from > start && columns].filter(Boolean).join(", ");
      passages.push({ start: from, place: where, text: text.slice(from, to) });
      from = to;
    }
    start = end;
  };

  for (const { 0: line, 1: number, 2: hashes = "", 3: title = "", 4: opens, index } of text.matchAll(MARK)) {
    if (opens && (!fence || fence === opens)) fence = fence ? undefined : opens;
    if (!number && (opens || fence)) continue;
    // A heading with nothing under it goes with the next, unless that would change its page.
    if (text.slice(body, index).trim() || (number && page)) endSection(index);
    body = index + line.length;
    if (number) [page, fence] = [`page ${number}`, undefined];
    else
      headings.splice(
        hashes.length - 1,
        6,
        ...Array(Math.max(0, hashes.length - 1 - headings.length)).fill(""),
        brief(title, 100),
      );
  }
  endSection(text.length);
  return passages;
}

/** Where the passage that starts at `from` ends. A section's passages come out about equally long. */
function cutBefore(text: string, from: number, end: number): number {
  const parts = Math.ceil((end - from) / LONGEST_PASSAGE);
  if (parts === 1) return end;
  const even = Math.ceil((end - from) / parts);
  const window = text.slice(from, from + Math.min(LONGEST_PASSAGE, Math.ceil(1.2 * even)));
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].at(-1);
    if (last && last.index > even / 2) return from + last.index + last[0].length;
  }
  return from + untorn(window).length;
}
