import type { Config } from "../../config/schema.ts";
import type { ModelCall } from "../../lib/meter.ts";
import { Problem } from "../../lib/problem.ts";
import { dollars } from "../../lib/text/words.ts";

/** What one day has used so far. */
export interface Used {
  calls: number;
  usd: number;
  agentUsd: number;
  guestUsd: number;
}

export interface Cap {
  key: `budget.${keyof Config["budget"]}`;
  /** The agent, for a cap that each has by itself. */
  of?: string;
  used: number;
  limit: number;
}

/** As much of a call as the budget asks about. */
export type BudgetedCall = Pick<ModelCall, "agent" | "billed" | "account" | "tier">;

export class OverBudget extends Problem {
  readonly call: BudgetedCall;

  constructor({ agent, billed, account, tier }: BudgetedCall, cause: string, fix: string) {
    super(cause, fix);
    this.call = { agent, billed, account, tier };
  }
}

export const NO_MORE_FOR_GUESTS = "Sorry, I cannot answer any more questions today. Please write again tomorrow.";

const WARN_AT_PERCENT = 80;
/** Members and guests stop here, so that they cannot lock the owner out. */
const SHARED_PERCENT = 80;

/** The caps that a call counts against. A call that costs nothing counts against `dailyCalls` only. */
export function capsFor(budget: Config["budget"], used: Used, call: BudgetedCall): Cap[] {
  const caps: Cap[] = [];
  const { dailyUsd, agentDailyUsd, dailyCalls, guestDailyUsd } = budget;
  if (call.billed && dailyUsd !== false) caps.push({ key: "budget.dailyUsd", used: used.usd, limit: dailyUsd });
  if (call.billed && agentDailyUsd !== false) {
    caps.push({ key: "budget.agentDailyUsd", of: call.agent, used: used.agentUsd, limit: agentDailyUsd });
  }
  if (dailyCalls !== false) caps.push({ key: "budget.dailyCalls", used: used.calls, limit: dailyCalls });
  if (call.billed && call.tier === "guest" && guestDailyUsd !== false) {
    caps.push({ key: "budget.guestDailyUsd", of: "guests", used: used.guestUsd, limit: guestDailyUsd });
  }
  return caps;
}

function describeCap({ key, of, used, limit }: Cap): string {
  const amounts =
    key === "budget.dailyCalls" ? `${used} of ${limit} model calls` : `${dollars(used)} of ${dollars(limit)}`;
  return of ? `${amounts} for ${of}` : amounts;
}

/** What the owner is to hear of a cap that is nearly reached. */
export function warningOf(cap: Cap): string | undefined {
  if (cap.used * 100 < cap.limit * WARN_AT_PERCENT) return undefined;
  return (
    `At least ${WARN_AT_PERCENT}% of today's budget is used: ${describeCap(cap)}. ` +
    `${cap.key === "budget.guestDailyUsd" ? "At the cap, guests get no answer" : "Members and guests get no further answer, and at the cap all model calls stop,"} until midnight; ${cap.key} raises it.`
  );
}

export function refusalOf(call: BudgetedCall, caps: Cap[], timeZone: string): OverBudget | undefined {
  const isSharing = call.tier === "member" || call.tier === "guest";
  const isReserved = ({ key, used, limit }: Cap): boolean =>
    isSharing && key !== "budget.guestDailyUsd" && used * 100 >= limit * SHARED_PERCENT;
  const spent = caps.find(({ used, limit }) => used >= limit);
  const reserved = !spent && caps.find(isReserved);
  if (reserved) {
    const fix = `Ask the owner to raise ${reserved.key}, or write again after midnight (${timeZone}).`;
    return new OverBudget(
      call,
      `The rest of today's budget is kept for the owner: ${describeCap(reserved)} are used.`,
      fix,
    );
  }
  if (!spent) return undefined;
  return new OverBudget(
    call,
    `Today's budget is spent: ${describeCap(spent)}.`,
    `Raise ${spent.key} with /roundtable budget, or write again after midnight (${timeZone}).`,
  );
}
