// Markdown as a flat list of blocks, which Word, PDF and slides are all made from. HTML stays text.
import { decodeHTMLStrict } from "entities";
import { Marked, type MarkedToken, type Token, type Tokens } from "marked";
import { quote } from "./product.ts";

export interface Run {
  text: string;
  bold?: boolean;
  italic?: boolean;
  struck?: boolean;
  code?: boolean;
  /** Always a web or mail address. */
  link?: string;
  /** Where the picture is, of which `text` is the description. */
  picture?: string;
}

export type Align = "left" | "center" | "right";

interface Place {
  /** How many lists and quotes it lies in. */
  depth: number;
  isQuote?: boolean;
  /** It reads from right to left. */
  rtl?: boolean;
}

export interface Text extends Place {
  kind: "text" | "code" | "heading" | "figure";
  runs: Run[];
  /** A heading's, from 1. */
  level?: number;
  /** On the first block of a list's item. Items of one list have the same `list`. */
  item?: { list: Tokens.List; number?: number };
}

export interface Table extends Place {
  kind: "table";
  /** The header comes first. */
  rows: Run[][][];
  aligns: (Align | null)[];
}

export type Block = Text | Table | ({ kind: "rule" } & Place);

export const RTL_LETTER = /[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}\p{sc=Adlam}]/u;
const FRONT_MATTER = /^---\n((?:[\w-]+:.*\n(?:[ -].+\n)*?)+)---\n/;

// A footnote of one word would pass for a link's address, and vanish.
const marked = new Marked({ tokenizer: { def: (source) => (/^ *\[\^/.test(source) ? undefined : false) } });

export function parseMarkdown(markdown: string): { blocks: Block[]; warnings: string[] } {
  const warnings = new Set<string>();
  const text = printable(markdown.replace(/\r\n?/g, "\n")).replace(FRONT_MATTER, "$1\n");
  return { blocks: blocksOf(marked.lexer(text), { depth: 0 }, warnings), warnings: [...warnings] };
}

/** XML cannot hold the others, and Office would refuse the whole file. */
export function printable(text: string): string {
  return text.toWellFormed().replace(/(?![\t\n])[\p{Cc}\ufeff\ufffe\uffff]/gu, "");
}

export function textOf(runs: Run[]): string {
  return runs.map(({ text }) => text).join("");
}

export function runsIn(block: Block): Run[] {
  return block.kind === "table" ? block.rows.flat(2) : block.kind === "rule" ? [] : block.runs;
}

export function picturesIn(blocks: Block[]): string[] {
  return [...new Set(blocks.flatMap(runsIn).flatMap(({ picture }) => picture ?? []))];
}

/** By its first letter as Unicode has it, or by most letters, for a sentence that opens with a foreign name. */
export function isRtl(text: string): boolean {
  if (!RTL_LETTER.test(text)) return false;
  const letters = text.match(/\p{L}/gu) ?? [];
  return (
    RTL_LETTER.test(letters[0] ?? "") || 2 * letters.filter((each) => RTL_LETTER.test(each)).length > letters.length
  );
}

function blocksOf(tokens: Token[], place: Place, warnings: Set<string>): Block[] {
  const text = (kind: Text["kind"], runs: Run[]): Text => ({ kind, runs, rtl: isRtl(textOf(runs)), ...place });
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case "space":
      case "def":
      case "checkbox":
        return [];
      case "hr":
        return [{ kind: "rule", ...place }];
      case "heading":
        return [{ ...text("heading", runsOf(token.tokens, {}, warnings)), level: token.depth }];
      case "code":
        return [{ ...text("code", [{ text: token.text.replaceAll("\t", "    "), code: true }]), rtl: false }];
      case "blockquote":
        return blocksOf(token.tokens, { ...place, depth: place.depth + 1, isQuote: true }, warnings);
      case "list":
        return listOf(token, place, warnings);
      case "table":
        return [tableOf(token, place, warnings)];
      default:
        return linesAndFigures(runsOf([token], {}, warnings)).map((runs) =>
          text(runs.length === 1 && runs[0]?.picture ? "figure" : "text", runs),
        );
    }
  });
}

/** A picture on a line of its own is a figure, even with no blank line around it. */
function linesAndFigures(runs: Run[]): Run[][] {
  const parts: Run[][] = [[]];
  for (const [index, run] of runs.entries()) {
    const isAlone = /(^|\n) *$/.test(runs[index - 1]?.text ?? "") && /^ *(\n|$)/.test(runs[index + 1]?.text ?? "");
    if (run.picture && isAlone) parts.push([run], []);
    else parts.at(-1)?.push(run);
  }
  return parts
    .map((part) =>
      part.map((run, index) => {
        const text = index === 0 ? run.text.replace(/^\n+/, "") : run.text;
        return { ...run, text: index === part.length - 1 ? text.trimEnd() : text };
      }),
    )
    .filter((part) => part.some(({ text, picture }) => picture || text));
}

function listOf(list: Tokens.List, outer: Place, warnings: Set<string>): Block[] {
  const place = { rtl: isRtl(list.items.map(({ text }) => text).join()), ...outer, depth: outer.depth + 1 };
  return list.items.flatMap(({ tokens, task, checked }, index) => {
    const blocks = blocksOf(tokens, place, warnings);
    const [first] = blocks;
    const opening: Text = first?.kind === "text" && !first.item ? first : { kind: "text", runs: [], ...place };
    opening.item = { list, number: list.ordered ? Number(list.start) + index : undefined };
    if (task) opening.runs.unshift({ text: checked ? "☒ " : "☐ " });
    return opening === first ? blocks : [opening, ...blocks];
  });
}

function tableOf({ header, rows, align, raw }: Tokens.Table, place: Place, warnings: Set<string>): Table {
  // marked drops the cells that a row has too many.
  const cellsIn = (line: string): string[] =>
    line
      .replace(/\\./g, "x")
      .replace(/^\s*\|/, "")
      .split("|");
  const long = raw.split("\n").find((line) => cellsIn(line).slice(header.length).join("").trim());
  if (long) throw new Error(`the row ${quote(long)} has more cells than its table's header; inside a cell, write \\|`);
  const cells = [header, ...rows].map((row, index) =>
    row.map(({ tokens }) => runsOf(tokens, index === 0 ? { bold: true } : {}, warnings)),
  );
  return { kind: "table", rows: cells, aligns: align, rtl: isRtl(header.map(({ text }) => text).join()), ...place };
}

function runsOf(tokens: Token[], style: Omit<Run, "text">, warnings: Set<string>): Run[] {
  const decoded = (text: string): string => printable(decodeHTMLStrict(text));
  return (tokens as MarkedToken[]).flatMap((token): Run[] => {
    switch (token.type) {
      case "strong":
        return runsOf(token.tokens, { ...style, bold: true }, warnings);
      case "em":
        return runsOf(token.tokens, { ...style, italic: true }, warnings);
      case "del":
        // In "~5 to ~7" or "5~7 and 8~9", a single tilde strikes nothing out.
        if (token.raw.startsWith("~~")) return runsOf(token.tokens, { ...style, struck: true }, warnings);
        return [{ ...style, text: "~" }, ...runsOf(token.tokens, style, warnings), { ...style, text: "~" }];
      case "codespan":
        return [{ ...style, text: token.text, code: true }];
      case "br":
        return [{ text: "\n" }];
      case "checkbox":
        return [];
      case "link": {
        const link = /^(https?|mailto):/i.test(token.href) ? URL.parse(token.href)?.href : undefined;
        if (!link && !token.href.startsWith("#"))
          warnings.add(`The link to ${quote(token.href)} became plain text, since it is no web or mail address.`);
        return runsOf(token.tokens, { ...style, link }, warnings);
      }
      case "image": {
        const text = decoded(token.title || token.text);
        if (!/^(https?:)?\/\//i.test(token.href)) return [{ ...style, text, picture: token.href || "." }];
        warnings.add(`The picture ${quote(token.href)} was not fetched, and is only a link. Save it in the workspace.`);
        return [{ ...style, text: `[${text || token.href}]`, link: URL.parse(token.href, "https://-")?.href }];
      }
      case "html":
        if (/<img\b/i.test(token.text)) warnings.add("HTML stays text, so <img> shows no picture. Write ![](path).");
        return [{ ...style, text: /^<br\s*\/?>$/i.test(token.text) ? "\n" : token.text }];
      default:
        if ("tokens" in token && token.tokens) return runsOf(token.tokens, style, warnings);
        return [{ ...style, text: decoded("text" in token ? token.text : token.raw) }];
    }
  });
}
