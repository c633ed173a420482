// Converted line by line, not by parsing the whole reply, so that all else stays byte for byte.
import { defused } from "./fence.ts";

const OPENING = /^(\s*)(`{3,}(?=[^`]*$)|~{3,})(.*)$/s;
const RULE = /^ {0,3}(?:(?:- *){3,}|(?:\* *){3,}|(?:_ *){3,})\r?$/;
const DEEP_HEADING = /^((?:> ?)?) {0,3}#{4,6} +(\S.*)/;
const TASK = /^([\s>]*(?:[-*+]|\d{1,9}\.) +)\[([ xX])\](?= )/;
/** Inline code comes first, so that nothing inside it matches. */
const CODE_OR_IMAGE =
  /``.*?``|`[^`]*`|(?<!\\)!\[([^[\]]*)\]\(([^\s()]{1,2000}(?:\([^\s()]*\)[^\s()]*)?)(?: "[^"]*")?\)/g;

interface Block {
  marker: string;
  /** In a block of Markdown, models nest fences of the same length. This counts those that are open. */
  depth?: number;
}

/** Rewrites what Discord would show raw: deep headings, rules, task lists, image links, and fences of other kinds. */
export function simplifyMarkdown(text: string): string {
  let block: Block | undefined;
  // Discord also opens a block at three backticks in the middle of a line.
  let inLooseBlock = false;
  const lines = text.split("\n").map((line) => {
    if (block) {
      const [shown, open] = readCode(line, block);
      block = open;
      return shown;
    }
    const [, indent, marker, info = ""] = (!inLooseBlock && OPENING.exec(line)) || [];
    if (marker) {
      block = { marker, depth: marker === "```" && /^(markdown|md)\s*$/i.test(info) ? 0 : undefined };
      return `${indent}\`\`\`${info}`;
    }
    const wasCode = inLooseBlock;
    if (fencesIn(line) % 2 === 1) inLooseBlock = !inLooseBlock;
    return wasCode || fencesIn(line) > 0 ? line : simplifyLine(line);
  });
  return lines.join("\n");
}

/** The line as it is to be shown, and the block if it is still open afterwards. */
function readCode(line: string, block: Block): [string, Block | undefined] {
  const { marker, depth } = block;
  const [, indent, run = "", info = ""] = OPENING.exec(line) ?? [];
  const isFence = run.startsWith(marker);
  const closes = isFence && !info.trim();
  if (closes && !depth) return [`${indent}\`\`\`${info}`, undefined];
  // People who know Discord close a block at the end of its last line.
  if (marker === "```" && !run && fencesIn(line) === 1 && line.trimEnd().endsWith("```")) return [line, undefined];
  return [defused(line), isFence && depth !== undefined ? { marker, depth: depth + (closes ? -1 : 1) } : block];
}

function fencesIn(line: string): number {
  return line.match(/`{3,}/g)?.length ?? 0;
}

function simplifyLine(line: string): string {
  if (RULE.test(line)) return "─".repeat(20);
  return line
    .replace(DEEP_HEADING, (_, quote: string, title: string) => `${quote}${bold(title)}`)
    .replace(TASK, (_, bullet: string, mark: string) => bullet + (mark === " " ? "☐" : "☑"))
    .replace(CODE_OR_IMAGE, (code, label?: string, url?: string) => (url ? link(label, url) : code));
}

function bold(title: string): string {
  const words = title.trimEnd().replace(/ #{1,6}$/, "");
  return `**${words.replace(/(`[^`]*`)|\*\*/g, "$1").trim()}**`;
}

function link(label: string | undefined, url: string): string {
  return label?.trim() ? `[${label}](${url})` : url;
}
