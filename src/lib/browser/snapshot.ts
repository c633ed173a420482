// Playwright's snapshot of a page, made short enough for a model: as lines, in parts, and as what has changed.
import { diffArrays } from "diff";
import { cut, takeWithin } from "../text/words.ts";

/** Roles that only hold or label other things. They need a reference only where the page has made them clickable. */
const PASSIVE =
  /^'?(generic|group|paragraph|list|listitem|table|rowgroup|row|cell|columnheader|rowheader|heading|main|banner|navigation|contentinfo|complementary|region|article|figure|strong|emphasis|code|separator|term|definition|blockquote|caption|time|superscript|subscript)\b/;
/** Home-made lists and buttons are often no more than this. */
const WORDS_ALONE = /^(generic|listitem) .*\]: .{1,40}$/;
const BARE_WRAPPER = /^(generic|group|rowgroup|list|separator):?$/;
const LONGEST_LINE = 2000;
const LONGEST_LINK = 300;

export function linesOf(snapshot: string): string[] {
  const lines: string[] = [];
  /** The indents, in the original, of the lines above this one that were kept. */
  const above: number[] = [];
  for (const [, { length: indent } = "", item = ""] of snapshot.matchAll(/^( *)- (.*)$/gm)) {
    const link = /^\/url: (.*)/.exec(item)?.[1];
    if (link !== undefined && lines.length > 0) {
      lines.push(`${lines.pop()?.replace(/:$/, "")} [url=${cut(link.replace(/^"(.*)"$/, "$1"), LONGEST_LINK)}]`);
      continue;
    }
    while ((above.at(-1) ?? -1) >= indent) above.pop();
    const isPassive = PASSIVE.test(item) && !item.includes(" [cursor=pointer]") && !WORDS_ALONE.test(item);
    const short = (isPassive ? item.replace(/ \[ref=\w+\]/, "") : item).replace(/ \[(cursor=pointer|active)\]/g, "");
    if (BARE_WRAPPER.test(short)) continue;
    const start = " ".repeat(above.length);
    // A long text takes several lines, so that scrolling reaches all of it.
    for (const [at, part] of (short.match(new RegExp(`.{1,${LONGEST_LINE}}`, "gsu")) ?? []).entries())
      lines.push(`${start}${at === 0 ? "- " : "  "}${part}`);
    above.push(indent);
  }
  return lines;
}

/** As many lines from `from` as fit, and one at least. */
export function partOf(lines: string[], from: number, room: number): { text: string; end: number } {
  const end = Math.min(
    lines.length,
    from + Math.max(1, takeWithin(lines.slice(from), room, ({ length }) => length + 1).length),
  );
  const next = end < lines.length ? "scroll gives the next." : "This is the end of the page.";
  const note = from > 0 || end < lines.length ? [`[Lines ${from + 1} to ${end} of ${lines.length}. ${next}]`] : [];
  return { text: [...lines.slice(from, end), ...note].join("\n") || "[The page is empty.]", end };
}

/** Where the part that ends at `end` begins. */
export function startBefore(lines: string[], end: number, room: number): number {
  return Math.max(
    0,
    end - Math.max(1, takeWithin(lines.slice(0, end).reverse(), room, ({ length }) => length + 1).length),
  );
}

/** Undefined where so much has changed that the page itself says it better. */
export function changesBetween(before: string[], after: string[], room: number): string | undefined {
  const parts = diffArrays(before, after, { maxEditLength: 1000 });
  const added = parts?.flatMap((part) => (part.added ? part.value : [])) ?? [];
  const refsKept = new Set(added.flatMap((line) => /\[ref=\w+\]/.exec(line) ?? []));
  // An element that has only changed is named once.
  const gone =
    parts
      ?.flatMap((part) => (part.removed ? part.value : []))
      .filter((line) => !refsKept.has(/\[ref=\w+\]/.exec(line)?.[0] ?? "")) ?? [];
  const text = [
    ...(added.length > 0 ? ["New or changed:", ...added] : []),
    ...(gone.length > 0 ? ["Gone:", ...gone.map((line) => cut(line, 100))] : []),
  ].join("\n");
  if (!parts || text.length > room || (added.length > 0 && added.length === after.length)) return undefined;
  return text || "Nothing on the page has changed.";
}
