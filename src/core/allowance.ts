import { countOf, countUp } from "../store/counters.ts";
import type { Store } from "../store/store.ts";
import type { Core } from "./core.ts";
import type { RequestContext } from "./inbox/input.ts";
import type { Turn } from "./records/turn.ts";

/** How many further turns may follow from one message, however they branch. */
const FURTHER_TURNS = 16;

export const ALLOWANCE_SPENT = `The work stops here: one message is allowed ${FURTHER_TURNS} further turns, and this one has used them all. Write again to carry on.`;

export const allowanceKey = (requestId: string): string => `allowance/${requestId}`;

/** Takes one turn from the allowance, and says whether there was one to take. */
export async function chargeAllowance(store: Store, context: RequestContext): Promise<boolean> {
  return (await countUp(store, allowanceKey(context.requestId))) <= FURTHER_TURNS;
}

export async function hasAllowance(store: Store, context: RequestContext): Promise<boolean> {
  return (await countOf(store, allowanceKey(context.requestId))) < FURTHER_TURNS;
}

/** Each conversation is told once, however many of the request's turns end there. */
export function sayAllowanceSpent({ outbox }: Core<"chat">, { plan, conversation }: Turn): Promise<void> {
  return outbox.sayOnce(`allowance/${plan.context.requestId}/${conversation.id}`, conversation.id, {
    text: ALLOWANCE_SPENT,
  });
}

/** For a tool that would start further work. */
export async function requireAllowance(core: Core<"chat">, turn: Turn): Promise<void> {
  if (await hasAllowance(core.store, turn.plan.context)) return;
  await turn.commit(() => sayAllowanceSpent(core, turn));
  throw new Error(`Refused. ${ALLOWANCE_SPENT}`);
}
