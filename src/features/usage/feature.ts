import { budgetRefusal } from "../../core/budget-refusal.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { formatUsage, lastWeek } from "../../core/usage/report.ts";
import type { Speaker } from "../../lib/access.ts";
import { explain } from "../../lib/problem.ts";
import { fenced } from "../../lib/text/fence.ts";
import type { Tables } from "../../store/tables.ts";

const MOST_AGENTS = 5;

export default function usage(core: Core<"chat" | "team" | "models">): Feature<"plan" | "chat"> {
  const { team, ledger, store, calendar, clock } = core;

  async function maySee(person: Speaker, account: string): Promise<boolean> {
    const { conversations, surface } = core;
    const place = await conversations.get((await ledger.accounts.placeOf(account).get()) ?? "");
    return surface.ownerOnly || (!!place && conversations.isOurs(place.id) && surface.canSee(person, place));
  }

  /** Without the names of the projects and agents that are closed to the person. */
  async function rowsFor(person: Speaker): Promise<Tables["ledger"][]> {
    const rows = await lastWeek(store, calendar, clock());
    for (const [account, own] of Map.groupBy(rows, (row) => row.account))
      if (account && !(await maySee(person, account))) for (const row of own) row.account = "private";
    for (const [agent, own] of Map.groupBy(rows, (row) => row.agent))
      if (!(await team.isOpenTo(person, agent))) for (const row of own) row.agent = "private";
    return rows;
  }

  async function picture(rows: Tables["ledger"][]): Promise<Uint8Array | undefined> {
    if (rows.length === 0) return undefined;
    const { make } = await import("../../lib/contents/contents.ts");
    return (await make("chart", JSON.stringify(usageChart(rows)), {})).bytes;
  }

  return {
    name: "usage",
    commands: [
      {
        name: "roundtable usage",
        description: "Show tokens, cache hits and cost by day, agent, purpose and project",
        tier: "admin",
        async run(_, { person }) {
          const rows = await rowsFor(person);
          return { text: fenced(formatUsage(rows, calendar.timeZone)), choices: [], picture: () => picture(rows) };
        },
      },
    ],
    /**
     * The ledger checks every call. This only keeps a message that cannot be answered out of the transcript.
     * An answer to a card goes through, since what it settles needs no model. So does work that can wait for budget.
     */
    async veto(turn) {
      const refusal =
        !turn.plan.card && !turn.conversation.scope.unattended ? await budgetRefusal(core, turn) : undefined;
      return refusal && { reason: `⚠️ ${explain(refusal)}`, shown: true };
    },
  };
}

/** A Vega-Lite spec of cost by day and agent, or of calls where nothing has a price. */
function usageChart(rows: Tables["ledger"][]): object {
  const isPriced = rows.some(({ usd }) => usd > 0);
  const amounts = rows.map(({ day, agent, usd, calls }) => ({
    day,
    agent: agent || "other",
    amount: isPriced ? usd : calls,
  }));
  const heaviest = [...Map.groupBy(amounts, ({ agent }) => agent)]
    .map(([agent, own]) => ({ agent, total: own.reduce((sum, { amount }) => sum + amount, 0) }))
    .sort((a, b) => b.total - a.total)
    .slice(0, MOST_AGENTS)
    .map(({ agent }) => agent);
  return {
    title: isPriced ? "Cost by day, in US dollars" : "Model calls by day",
    data: { values: amounts.map((row) => (heaviest.includes(row.agent) ? row : { ...row, agent: "the rest" })) },
    mark: "bar",
    encoding: {
      x: { field: "day", type: "ordinal", title: null, axis: { labelAngle: 0, labelExpr: "slice(datum.label, 5)" } },
      y: { field: "amount", type: "quantitative", aggregate: "sum", title: null },
      color: { field: "agent", type: "nominal", title: null },
    },
  };
}
