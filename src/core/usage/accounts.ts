import { dollars } from "../../lib/text/words.ts";
import { countOf, countUp } from "../../store/counters.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import { type BudgetedCall, OverBudget } from "./budget.ts";

/** A model with no price gets this many calls for each dollar of an account's budget. */
export const CALLS_PER_DOLLAR = 100;

export interface Balance {
  limitUsd: number;
  usd: number;
  unpricedCalls: number;
}

/** Budgets that belong to a piece of work, however many days it takes. */
export class Accounts {
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
  }

  setLimit(account: string, usd: number): Promise<void> {
    return this.#limit(account).set(usd);
  }

  /** The conversation that it was opened in. Only those who can see that may learn its name. */
  placeOf(account: string): Setting<string> {
    return new Setting(this.#store, `account-place/${account}`);
  }

  async balanceOf(account: string): Promise<Balance> {
    const { usd } = await this.#store.db
      .selectFrom("ledger")
      .select((row) => row.fn.sum<number | null>("usd").as("usd"))
      .where("account", "=", account)
      .executeTakeFirstOrThrow();
    const limitUsd = (await this.#limit(account).get()) ?? Infinity;
    return { limitUsd, usd: usd ?? 0, unpricedCalls: await countOf(this.#store, keyOf(account)) };
  }

  /** With -1, takes back a call that its provider did not answer. */
  async count({ account, billed }: BudgetedCall, calls: 1 | -1): Promise<void> {
    if (account && !billed) await countUp(this.#store, keyOf(account), calls);
  }

  async refusal(call: BudgetedCall): Promise<OverBudget | undefined> {
    const balance = call.account ? await this.balanceOf(call.account) : undefined;
    if (!balance) return undefined;
    const used = call.billed ? balance.usd : balance.unpricedCalls / CALLS_PER_DOLLAR;
    if (used < balance.limitUsd) return undefined;
    const cause = `The project's budget is spent: ${describeBalance(balance)}.`;
    return new OverBudget(call, cause, "Press Add budget in the channel where it began.");
  }

  #limit(account: string): Setting<number> {
    return new Setting(this.#store, keyOf(account));
  }
}

export function describeBalance({ limitUsd, usd, unpricedCalls }: Balance): string {
  const calls = `, and ${unpricedCalls} of ${Math.ceil(limitUsd * CALLS_PER_DOLLAR)} calls that have no price`;
  return `${dollars(usd)} of ${dollars(limitUsd)}${unpricedCalls > 0 ? calls : ""}`;
}

function keyOf(account: string): string {
  return `account/${account}`;
}
