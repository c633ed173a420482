import { columns, cut, dollars } from "../../lib/text/words.ts";
import { type Calendar, DAY } from "../../lib/time.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";

type Row = Tables["ledger"];
type Section = keyof typeof SECTIONS;
type Amount = (row: Row) => number;

const SECTIONS = { day: "day", agent: "agent", purpose: "purpose", account: "project" } as const;
const DAYS_SHOWN = 7;
const MOST_LINES = 8;
const BAR_WIDTH = 10;

export function lastWeek(store: Store, calendar: Calendar, now: number): Promise<Row[]> {
  const since = calendar.day(now - (DAYS_SHOWN - 1) * DAY);
  return store.db.selectFrom("ledger").selectAll().where("day", ">=", since).orderBy("day").execute();
}

/** The last week's model calls, as plain text for a fixed-width font. */
export async function usageReport(store: Store, calendar: Calendar, now: number): Promise<string> {
  return formatUsage(await lastWeek(store, calendar, now), calendar.timeZone);
}

export function formatUsage(rows: Row[], timeZone: string): string {
  if (rows.length === 0) return `No model calls in the last ${DAYS_SHOWN} days.`;
  // Where nothing has a price, the chart shows calls.
  const weight: Amount = rows.some(({ usd }) => usd > 0) ? (row) => row.usd : (row) => row.calls;
  const table = (Object.keys(SECTIONS) as Section[]).flatMap((section) => {
    const groups = groupsOf(section === "account" ? rows.filter(({ account }) => account) : rows, section, weight);
    if (groups.length === 0) return [];
    const heaviest = Math.max(...groups.map(([, group]) => sum(group, weight)));
    const bar = (group: Row[]): string => "█".repeat(Math.ceil(BAR_WIDTH * (sum(group, weight) / (heaviest || 1))));
    const lines = groups.map(([name, group]) => [cut(name, 20), ...figuresOf(group), bar(group)]);
    return [[], [`By ${SECTIONS[section]}`, "calls", "tokens in", "out", "cache hits", "cost"], ...lines];
  });
  const total = `${dollars(sum(rows, (row) => row.usd))} in the last ${DAYS_SHOWN} days (${timeZone})`;
  return [total, columns(table, [1, 2, 3, 4, 5])].join("\n");
}

/** Days stay in order. Other groups come heaviest first, and the lightest share one line. */
function groupsOf(rows: Row[], section: Section, weight: Amount): [string, Row[]][] {
  const groups = [...Map.groupBy(rows, (row) => row[section] || "other")];
  if (section !== "day") groups.sort(([, a], [, b]) => sum(b, weight) - sum(a, weight));
  const rest = groups.splice(MOST_LINES).flatMap(([, group]) => group);
  return rest.length > 0 ? [...groups, ["the rest", rest]] : groups;
}

function figuresOf(rows: Row[]): string[] {
  const tokensIn = sum(rows, (row) => row.input + row.cache_read + row.cache_write);
  const cached = sum(rows, (row) => row.cache_read);
  return [
    String(sum(rows, (row) => row.calls)),
    compact(tokensIn),
    compact(sum(rows, (row) => row.output)),
    `${Math.round((100 * cached) / (tokensIn || 1))}%`,
    dollars(sum(rows, (row) => row.usd)),
  ];
}

function sum(rows: Row[], amount: Amount): number {
  return rows.reduce((total, row) => total + amount(row), 0);
}

function compact(tokens: number): string {
  return tokens.toLocaleString("en-US", tokens < 100_000 ? {} : { notation: "compact" });
}
