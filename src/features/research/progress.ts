import { plain } from "../../lib/text/fence.ts";
import { count, cut, small } from "../../lib/text/words.ts";

export interface Progress {
  searched: string[];
  /** URLs, each once. */
  read: string[];
}

const RECENT = 3;

export function noProgress(): Progress {
  return { searched: [], read: [] };
}

/** The totals, and under them the latest searches and pages. */
export function describeProgress(status: string, { searched, read }: Progress): string {
  const recent = [
    ...searched.slice(-RECENT).map((query) => `searched ${query}`),
    ...read.slice(-RECENT).map((url) => `read ${url}`),
  ];
  const totals = `${status} ${count(searched.length, "search")} made, ${count(read.length, "page")} read.`;
  return [totals, ...recent.map((line) => small(plain(cut(line, 120))))].join("\n");
}
