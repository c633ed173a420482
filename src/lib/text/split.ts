// Fences are read as Discord reads them, not as CommonMark does: any run of three or more backticks opens or
// closes a code block, wherever on a line it stands, and ~~~ is ordinary text.
import { ZERO_WIDTH_SPACE } from "./fence.ts";

/** Below this, a reopened fence and its closing one would leave no room for text. */
const MIN_LIMIT = 20;
const LONGEST_MARKER = 5;
const FENCE = /(`{3,})(?:([\w+#.-]{1,20})(?=\r?\n))?/g;

/** Where a part may end, best first. A break before an indented line comes late, as Discord trims indentation. */
const BREAKS = [
  /\n(?=\r?\n\S)/g,
  /\n(?=\S)/g,
  /\n/g,
  /(?<=[.!?…]["'”’)*]{0,2}) |(?<=[。！？][」』）”]?)(?=\p{L})/gu,
  /[ \t]/g,
];

interface OpenFence {
  index: number;
  marker: string;
  language: string;
}

/** Where in the text a part starts, and what it must begin with to carry on from the part before. */
interface Start {
  index: number;
  prefix: string;
}

/**
 * Splits text into messages of at most `limit` UTF-16 units, each with its code blocks closed.
 * Only white space is dropped, and only between parts. Blank text gives no parts.
 * A part depends on no more than a few characters past its limit, so it stays the same while a draft grows.
 */
export function splitMessage(text: string, limit: number): string[] {
  if (!Number.isInteger(limit) || limit < MIN_LIMIT) {
    throw new RangeError(`The message limit must be a whole number of at least ${MIN_LIMIT}, got ${limit}.`);
  }
  const source = text.trimEnd();
  const parts: string[] = [];
  let start = nextStart(source, 0, undefined, limit);
  while (start.index < source.length) {
    const window = start.prefix + source.slice(start.index, start.index + limit + LONGEST_MARKER);
    const whole = withFenceClosed(window);
    if (whole.length <= limit) return [...parts, whole];

    const body = window.slice(0, findCut(window, start.prefix.length, limit)).trimEnd();
    parts.push(withFenceClosed(body));
    start = nextStart(source, start.index + body.length - start.prefix.length, openFence(body), limit);
  }
  return parts;
}

/** Skips the white space at `from`, keeping the next line's indentation and reopening the block that was cut. */
function nextStart(source: string, from: number, fence: OpenFence | undefined, limit: number): Start {
  const gap = matchAt(/\s*/y, source, from);
  const index = from + gap.length;
  const allowance = Math.floor(limit / 4);
  const indent = gap.slice(gap.lastIndexOf("\n") + 1).slice(0, allowance);

  if (!fence) {
    const startsLine = from === 0 || gap.includes("\n");
    const isIndented = startsLine && indent !== "" && indent !== " ";
    return { index, prefix: isIndented ? ZERO_WIDTH_SPACE + indent : "" };
  }

  // The part before has closed the block already. Reopening it only to close it would show an empty block.
  const closing = matchAt(/`{3,5}(?!`)/y, source, index);
  if (closing) return nextStart(source, index + closing.length, undefined, limit);

  const opening = fence.marker + fence.language;
  return { index, prefix: `${opening.length <= allowance ? opening : "```"}\n${indent}` };
}

/** The best place to end a part. It always lies after `floor`, so that every part takes some of the text. */
function findCut(window: string, floor: number, limit: number): number {
  const room = window.lastIndexOf("```", limit) === -1 ? limit : limit - "\n".length - LONGEST_MARKER;
  // A poorer break is better than a part that is less than half full.
  const half = Math.ceil((floor + room) / 2);
  const cut = lastBreak(window, half, room) ?? lastGraphemeEnd(window, floor, room);

  // A block that has barely begun moves to the next part whole.
  const fence = openFence(window.slice(0, cut));
  if (!fence || fence.index <= floor) return cut;
  const hasNoCodeYet = /^`+[\w+#.-]{0,20}\s*$/.test(window.slice(fence.index, cut));
  return fence.index >= half || hasNoCodeYet ? fence.index : cut;
}

function lastBreak(window: string, from: number, to: number): number | undefined {
  for (const pattern of BREAKS) {
    const last = [...window.matchAll(pattern)].findLast(({ index }) => index <= to);
    if (last && last.index >= from) return last.index;
  }
  return undefined;
}

/** A run of backticks counts as one grapheme. One that is longer than a whole part is cut between code points. */
function lastGraphemeEnd(window: string, floor: number, room: number): number {
  let cut = new Intl.Segmenter().segment(window).containing(room)?.index ?? room;
  while (window[cut] === "`" && window[cut - 1] === "`") cut--;
  if (cut > floor) return cut;
  return window.slice(0, room).isWellFormed() ? room : room - 1;
}

function openFence(text: string): OpenFence | undefined {
  let open: OpenFence | undefined;
  for (const match of text.matchAll(FENCE)) {
    const [, run = "", language = ""] = match;
    open = open ? undefined : { index: match.index, marker: run.slice(0, LONGEST_MARKER), language };
  }
  return open;
}

function withFenceClosed(text: string): string {
  const fence = openFence(text);
  return fence ? `${text}\n${fence.marker}` : text;
}

function matchAt(sticky: RegExp, text: string, index: number): string {
  sticky.lastIndex = index;
  return sticky.exec(text)?.[0] ?? "";
}
