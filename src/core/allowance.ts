import { countOf, countUp } from "../store/counters.ts";
import { Setting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { Core } from "./core.ts";
import { originsOf } from "./origins.ts";
import type { Turn } from "./records/turn.ts";

/** How many further turns may follow from one message, however they branch. */
const FURTHER_TURNS = 16;

export const ALLOWANCE_SPENT = `The work stops here: one message is allowed ${FURTHER_TURNS} further turns, and this one has used them all.`;

/** The action of the button that gives a fresh allowance. */
export const RENEW = "allowance";

/** What a spent allowance has cut off, until someone presses Continue. */
interface CutOff {
  /** Each was refused, or had a call refused. The first names the button. */
  turns: number[];
  /** The conversations that show the button. */
  told: string[];
}

/** Names both the count and what was cut off. */
export const allowanceKey = (requestId: string): string => `allowance/${requestId}`;

export const noticeKey = (turn: number, conversation: string): string => `allowance/${turn}/${conversation}`;

/** Takes one turn from the allowance, and says whether there was one to take. */
export async function chargeAllowance(store: Store, { plan, conversation }: Turn): Promise<boolean> {
  if (conversation.scope.unattended) return true;
  return (await countUp(store, allowanceKey(plan.context.requestId))) <= FURTHER_TURNS;
}

export async function hasAllowance(store: Store, { plan, conversation }: Turn): Promise<boolean> {
  if (conversation.scope.unattended) return true;
  return (await countOf(store, allowanceKey(plan.context.requestId))) < FURTHER_TURNS;
}

/** Call it in a transaction. Until that ends, nobody else changes the allowance. */
export async function lockAllowance(
  store: Store,
  requestId: string,
): Promise<{ used: number; cutOff: Setting<CutOff> }> {
  const key = allowanceKey(requestId);
  return { used: await countUp(store, key, 0), cutOff: new Setting(store, key) };
}

/** Says so where the work stops and where it began: once in each, however many of the request's turns end there. */
export async function sayAllowanceSpent(core: Core<"chat">, { id, plan, conversation }: Turn): Promise<void> {
  const { store, outbox } = core;
  const { context } = plan;
  const { cutOff } = await lockAllowance(store, context.requestId);
  const { turns = [], told = [] } = (await cutOff.get()) ?? {};
  const [first = id] = turns;
  const places = new Set([...told, conversation.id, originsOf(context)[0]?.conversation ?? conversation.id]);
  await cutOff.set({ turns: [...new Set([...turns, id])], told: [...places] });
  const buttons = [{ id: `${RENEW}:${first}`, label: "Continue", tone: "yes" as const }];
  for (const place of places) await outbox.sayOnce(noticeKey(first, place), place, { text: ALLOWANCE_SPENT, buttons });
}

/** For a tool that would start further work. */
export async function requireAllowance(core: Core<"chat">, turn: Turn): Promise<void> {
  if (await hasAllowance(core.store, turn)) return;
  await turn.commit(() => sayAllowanceSpent(core, turn));
  throw new Error(`Refused. ${ALLOWANCE_SPENT}`);
}
