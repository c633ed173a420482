import * as fc from "fast-check";
import { expect, test } from "vitest";
import { capsFor, refusalOf, warningOf } from "../../../src/core/usage/budget.ts";

const amount = fc.nat(20);
const limit = fc.oneof(amount, fc.constant(false));
const anyBudget = fc.record({ dailyUsd: limit, agentDailyUsd: limit, dailyCalls: limit });
const anyUse = fc.record({ calls: amount, usd: amount, agentUsd: amount });

test("a call is refused exactly when a cap that counts it is reached", async () => {
  const reached = (used, limit) => limit !== false && used >= limit;
  const holds = (budget, used, billed) => {
    const outOfMoney = reached(used.usd, budget.dailyUsd) || reached(used.agentUsd, budget.agentDailyUsd);
    const call = { agent: "scout", billed };
    const refusal = refusalOf(call, capsFor(budget, used, call), "UTC");
    return (refusal !== undefined) === (reached(used.calls, budget.dailyCalls) || (billed && outOfMoney));
  };
  await fc.assert(fc.property(anyBudget, anyUse, fc.boolean(), holds), { seed: 5, numRuns: 500 });
});

test("the warning comes at exactly 80%, and names the amounts and the setting", () => {
  const cap = { key: "budget.dailyCalls", limit: 15 } as const;
  expect(warningOf({ ...cap, used: 11 })).toBeUndefined();
  expect(warningOf({ ...cap, used: 12 })).toMatch(/12 of 15 model calls.*budget\.dailyCalls/);
});
