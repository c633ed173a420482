import { oneLine } from "../../../text/words.ts";

/** Levels, spans and repeats are numbers that the file states, and must not blow its text up. */
export function bounded(stated: string | number | undefined, least: number, most: number): number {
  return Math.min(most, Math.max(least, Math.trunc(Number(stated)) || 0));
}

export function heading(level: string | number | undefined, text: string): string {
  return text.trim() && `${"#".repeat(bounded(level, 1, 6))} ${oneLine(text)}`;
}

export function item(depth: string | number | undefined, marker: string, text: string): string {
  return text.trim() && `${"  ".repeat(bounded(depth, 0, 8))}${marker} ${text}`;
}

export function link(text: string, address: string | undefined): string {
  return address && address !== text && !address.startsWith("#") ? `[${text}](${address})` : text;
}

export function table(rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => oneLine(cell).replaceAll("|", "\\|")).join(" | ")} |`;
  const [first, ...rest] = rows;
  return first ? [first, first.map(() => "---"), ...rest].map(line).join("\n") : "";
}

export function joined(blocks: string[]): string {
  return blocks.filter((block) => block.trim()).join("\n\n");
}

export function labelled(label: string, text: string): string {
  return text.trim() && `${label}: ${text.trim()}`;
}
