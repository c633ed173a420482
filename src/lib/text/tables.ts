// Tables are found line by line, not by parsing the whole reply, so that all else stays byte for byte.
import { Lexer, type MarkedToken, type Token } from "marked";
import stringWidth from "string-width";
import { fenced } from "./fence.ts";

const COLUMN_GAP = "  ";
/** A wider cell overflows its own row, where it would otherwise stretch every row. */
const WIDEST_COLUMN = 60;
/** Markdown takes more than linear time to parse, so a longer cell is shown as written. */
const LONGEST_PARSED_CELL = 500;

type Alignment = "left" | "center" | "right";

/** Discord does not render Markdown tables: this shows each one in a code block, with its columns lined up. */
export function alignTables(text: string): string {
  const lines = text.split("\n");
  const isCode = findCodeLines(lines);
  const isRow = (index: number): boolean => isCode[index] === false && (lines[index] ?? "").includes("|");

  const output: string[] = [];
  for (let start = 0; start < lines.length; ) {
    const [header = "", rule = ""] = lines.slice(start, start + 2);
    const alignments = isRow(start) && isRow(start + 1) ? readAlignments(header, rule) : undefined;
    if (!alignments) {
      output.push(header);
      start++;
      continue;
    }
    let end = start + 2;
    while (isRow(end)) end++;
    const rows = [header, ...lines.slice(start + 2, end)].map((row) => readRow(row, alignments.length));
    output.push(fenced(layOut(rows, alignments)) + (lines[end - 1]?.endsWith("\r") ? "\r" : ""));
    start = end;
  }
  return output.join("\n");
}

/** Code is what the writer fenced as CommonMark has it, and also what Discord will show as a block. */
function findCodeLines(lines: string[]): boolean[] {
  let marker: string | undefined;
  let inDiscordBlock = false;
  return lines.map((line) => {
    const wasCode = marker !== undefined || inDiscordBlock;
    const trimmed = line.trim();
    const fence = /^(?:`{3,}(?=[^`]*$)|~{3,})/.exec(trimmed)?.[0];
    if (marker) {
      if (fence === trimmed && fence.startsWith(marker)) marker = undefined;
    } else if (!inDiscordBlock) {
      marker = fence;
    }
    if ((line.match(/`{3,}/g)?.length ?? 0) % 2 === 1) inDiscordBlock = !inDiscordBlock;
    return wasCode || marker !== undefined || inDiscordBlock;
  });
}

/** The alignment of each column, or undefined when these two lines do not start a table. */
function readAlignments(header: string, rule: string): Alignment[] | undefined {
  const marks = splitCells(rule);
  if (marks.length === 0 || !marks.every((mark) => /^:?-+:?$/.test(mark))) return undefined;
  if (cellsOf(header, marks.length).length !== marks.length) return undefined;
  return marks.map((mark) => {
    if (!mark.endsWith(":")) return "left";
    return mark.startsWith(":") ? "center" : "right";
  });
}

function readRow(row: string, columns: number): string[] {
  return cellsOf(row, columns).map((cell) => {
    const text = cell.length > LONGEST_PARSED_CELL ? cell : textOf(Lexer.lexInline(cell));
    return text.replaceAll("\t", " ");
  });
}

/** GFM wants a pipe escaped even in inline code. Models often forget, which shows as too many cells. */
function cellsOf(row: string, columns: number): string[] {
  const cells = splitCells(row);
  if (cells.length <= columns) return cells;
  return splitCells(row.replace(/`[^`]*`/g, (code) => code.replace(/(?<!\\)\|/g, "\\|")));
}

function splitCells(row: string): string[] {
  const cells = row.trim().split(/(?<!\\)\|/);
  if (cells[0] === "") cells.shift();
  if (cells.at(-1) === "") cells.pop();
  return cells.map((cell) => cell.trim().replaceAll("\\|", "|"));
}

/** Drops the markup that is only noise in a code block. Marks that may be content, as in 2*3*4 or __init__, stay. */
function textOf(tokens: Token[]): string {
  const pieces = (tokens as MarkedToken[]).map((token) => {
    switch (token.type) {
      case "strong":
        return token.raw.startsWith("**") ? textOf(token.tokens) : token.raw;
      case "codespan":
      case "escape":
        return token.text;
      case "link":
        return token.raw.startsWith("[") ? `${textOf(token.tokens)} (${token.href})` : token.text;
      case "html":
        return /^<br ?\/?>$/i.test(token.raw) ? " " : token.raw;
      default:
        return token.raw;
    }
  });
  return pieces.join("");
}

/** Cells beyond the header's columns, which GFM would drop, follow at the end of their row. */
function layOut(rows: string[][], alignments: Alignment[]): string {
  const widths = alignments.map(() => 1);
  for (const row of rows) {
    for (const [column, cell] of row.slice(0, widths.length).entries()) {
      widths[column] = Math.min(WIDEST_COLUMN, Math.max(widths[column] ?? 0, stringWidth(cell)));
    }
  }
  const rule = widths.map((width) => "-".repeat(width));
  const lines = rows.toSpliced(1, 0, rule).map((row) => {
    const cells = row.map((cell, column) => pad(cell, widths[column] ?? 0, alignments[column] ?? "left"));
    return cells.join(COLUMN_GAP).trimEnd();
  });
  return lines.join("\n");
}

function pad(cell: string, width: number, alignment: Alignment): string {
  const spare = Math.max(0, width - stringWidth(cell));
  const before = { left: 0, center: Math.floor(spare / 2), right: spare }[alignment];
  return " ".repeat(before) + cell + " ".repeat(spare - before);
}
