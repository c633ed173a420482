import { sql } from "kysely";
import type { Core } from "../../../core/core.ts";
import { capsFor } from "../../../core/usage/budget.ts";
import { DAY } from "../../../lib/time.ts";
import type { Amounts, UsageView } from "./views.ts";

const NOTHING = { calls: 0, usd: 0, tokensIn: 0, tokensOut: 0, cached: 0 };

/** Costliest first. */
export async function totalsBy(
  { store }: Core,
  column: "day" | "agent" | "purpose" | "account",
  since: string,
): Promise<Amounts[]> {
  const { rows } = await sql<Amounts>`
    select ${sql.ref(column)} as name, cast(sum(calls) as bigint) as calls, sum(usd) as usd,
      cast(sum(input + cache_read + cache_write) as bigint) as "tokensIn",
      cast(sum(output) as bigint) as "tokensOut", cast(sum(cache_read) as bigint) as cached
    from ledger where day >= ${since} group by 1 order by 3 desc, 2 desc`.execute(store.db);
  return rows;
}

export async function usageView(core: Core, length: number): Promise<UsageView> {
  const { calendar, clock, config } = core;
  const today = calendar.day(clock());
  // Counted on dates, which have no daylight saving.
  const dayBefore = (days: number): string => new Date(Date.parse(today) - days * DAY).toISOString().slice(0, 10);
  const since = dayBefore(length - 1);
  const used = await totalsBy(core, "day", since);
  const amountsOn = (day: string): Amounts => used.find(({ name }) => name === day) ?? { name: day, ...NOTHING };
  const [costliest] = await totalsBy(core, "agent", today);
  return {
    day: Array.from({ length }, (_, index) => amountsOn(dayBefore(length - 1 - index))),
    agent: await totalsBy(core, "agent", since),
    purpose: await totalsBy(core, "purpose", since),
    project: (await totalsBy(core, "account", since)).filter(({ name }) => name),
    dailyUsd: config.budget.dailyUsd || undefined,
    caps: capsFor(
      config.budget,
      { ...amountsOn(today), agentUsd: costliest?.usd ?? 0, guestUsd: 0 },
      { agent: costliest?.name ?? "", billed: true },
    ),
  };
}
