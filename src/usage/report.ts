import { type Calendar, DAY } from "../runtime/time.ts";
import type { Store } from "../store/store.ts";
import type { Tables } from "../store/tables.ts";
import { columns, cut } from "../text/words.ts";
import { dollars } from "./budget.ts";

type Row = Tables["ledger"];

const DAYS_SHOWN = 7;
const MOST_LINES = 8;
const BAR_WIDTH = 10;

/** The last week's model calls, as plain text for a fixed-width font. */
export async function usageReport(store: Store, calendar: Calendar, now: number): Promise<string> {
  const since = calendar.day(now - (DAYS_SHOWN - 1) * DAY);
  const rows = await store.db.selectFrom("ledger").selectAll().where("day", ">=", since).orderBy("day").execute();
  return rows.length === 0 ? `No model calls in the last ${DAYS_SHOWN} days.` : formatUsage(rows, calendar.timeZone);
}

export function formatUsage(rows: Row[], timeZone: string): string {
  const tokensIn = (row: Row): number => row.input + row.cache_read + row.cache_write;
  // Where nothing has a price, the chart shows calls.
  const weight = rows.some(({ usd }) => usd > 0) ? (row: Row): number => row.usd : (row: Row): number => row.calls;

  function section(key: "day" | "agent" | "purpose"): string[][] {
    const groups = [...Map.groupBy(rows, (row) => row[key] || "other")];
    if (key !== "day") groups.sort(([, a], [, b]) => sum(b, weight) - sum(a, weight));
    const rest = groups.splice(MOST_LINES).flatMap(([, group]) => group);
    if (rest.length > 0) groups.push(["the rest", rest]);
    const heaviest = Math.max(...groups.map(([, group]) => sum(group, weight)));
    const lines = groups.map(([name, group]) => [
      cut(name, 20),
      String(sum(group, (row) => row.calls)),
      compact(sum(group, tokensIn)),
      compact(sum(group, (row) => row.output)),
      `${Math.round((100 * sum(group, (row) => row.cache_read)) / (sum(group, tokensIn) || 1))}%`,
      dollars(sum(group, (row) => row.usd)),
      "█".repeat(Math.ceil((BAR_WIDTH * sum(group, weight)) / (heaviest || 1))),
    ]);
    return [[], [`By ${key}`, "calls", "tokens in", "out", "cache hits", "cost"], ...lines];
  }

  const total = `${dollars(sum(rows, (row) => row.usd))} in the last ${DAYS_SHOWN} days (${timeZone})`;
  return [total, columns([...section("day"), ...section("agent"), ...section("purpose")], [1, 2, 3, 4, 5])].join("\n");
}

function sum(rows: Row[], amount: (row: Row) => number): number {
  return rows.reduce((total, row) => total + amount(row), 0);
}

function compact(tokens: number): string {
  return tokens.toLocaleString("en-US", tokens < 100_000 ? {} : { notation: "compact" });
}
