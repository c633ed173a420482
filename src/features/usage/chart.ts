import type { Tables } from "../../store/tables.ts";

const MOST_AGENTS = 5;

/** A Vega-Lite spec of cost by day and agent, or of calls where nothing has a price. */
export function usageChart(rows: Tables["ledger"][]): object {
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
