import { sql } from "kysely";
import { type Meter, type ModelCall, NO_SPEND, type Settle, type Spend } from "../../lib/meter.ts";
import type { Problem } from "../../lib/problem.ts";
import type { Basics } from "../../store/basics.ts";
import type { Alerts } from "../outbox/alerts.ts";
import { Accounts } from "./accounts.ts";
import { type BudgetedCall, type Cap, capsFor, refusalOf, type Used, warningOf } from "./budget.ts";
import { Slots } from "./slots.ts";

interface Parts extends Pick<Basics, "config" | "log" | "clock" | "calendar" | "store"> {
  alerts: Alerts;
}

/** The purpose that all of guests' calls are counted under. */
const GUESTS = "guest";

/** Counts every model call by day, agent, purpose and account, and keeps calls within the budget and `limits.modelCalls`. */
export class Ledger implements Meter {
  readonly accounts: Accounts;
  readonly #parts: Parts;
  readonly #slots: Slots;

  constructor(parts: Parts) {
    this.accounts = new Accounts(parts.store);
    this.#parts = parts;
    this.#slots = new Slots(parts.config.limits.modelCalls);
  }

  /** A call is counted as it starts, so one that a crash cuts off still counts. */
  async admit(call: ModelCall, signal = new AbortController().signal): Promise<Settle> {
    const { store } = this.#parts;
    const release = await this.#slots.take(call.provider, signal, call.account !== undefined || call.tier === "guest");
    try {
      await store.exclusively("ledger", async () => {
        const refusal = await this.refusal(call);
        if (refusal) throw refusal;
        await this.#add(call, 1, NO_SPEND);
        await this.accounts.count(call, 1);
      });
    } catch (error) {
      release();
      throw error;
    }
    return (spend, hasFailed) => this.#settle(call, spend, hasFailed).finally(release);
  }

  hasFreeSlot(provider: string): boolean {
    return this.#slots.hasFree(provider);
  }

  /** Why such a call would be refused now, if it would. */
  async refusal(call: BudgetedCall): Promise<Problem | undefined> {
    return (await this.accounts.refusal(call)) ?? refusalOf(call, await this.#caps(call), this.#parts.config.timeZone);
  }

  /** Never throws: an answer that has been paid for is not thrown away because its price could not be written down. */
  async #settle(call: ModelCall, spend: Spend, hasFailed = false): Promise<void> {
    try {
      // With no transaction around them, the later of two calls that end together sees the cost of both.
      await this.#add(call, 0, spend);
      if (hasFailed) await this.accounts.count(call, -1);
      await this.#warn(call);
    } catch (error) {
      this.#parts.log.error({ err: error, spend }, "a model call's cost was not recorded");
    }
  }

  async #caps(call: BudgetedCall): Promise<Cap[]> {
    const { store, config } = this.#parts;
    const { rows } = await sql<Used>`
      select cast(coalesce(sum(calls), 0) as bigint) as calls, coalesce(sum(usd), 0) as usd,
        coalesce(sum(usd) filter (where agent = ${call.agent}), 0) as "agentUsd",
        coalesce(sum(usd) filter (where purpose = ${GUESTS}), 0) as "guestUsd"
      from ledger where day = ${this.#today}`.execute(store.db);
    return capsFor(config.budget, rows[0] as Used, call);
  }

  async #add({ agent, account = "", ...call }: ModelCall, calls: number, spend: Spend): Promise<void> {
    const purpose = call.tier === "guest" ? GUESTS : call.purpose;
    const { input, output, cacheRead, cacheWrite, usd } = spend;
    await sql`
      insert into ledger (day, agent, purpose, account, calls, input, output, cache_read, cache_write, usd)
      values (${sql.join([this.#today, agent, purpose, account, calls, input, output, cacheRead, cacheWrite, usd])})
      on conflict (day, agent, purpose, account) do update set calls = ledger.calls + excluded.calls,
        input = ledger.input + excluded.input, output = ledger.output + excluded.output,
        cache_read = ledger.cache_read + excluded.cache_read, cache_write = ledger.cache_write + excluded.cache_write,
        usd = ledger.usd + excluded.usd`.execute(this.#parts.store.db);
  }

  async #warn(call: ModelCall): Promise<void> {
    for (const cap of await this.#caps(call)) {
      const warning = warningOf(cap);
      // With the limit in the key, a cap that was raised warns again.
      if (warning) await this.#parts.alerts.daily(`${cap.key}/${cap.of ?? ""}/${cap.limit}`, warning);
    }
  }

  get #today(): string {
    return this.#parts.calendar.day(this.#parts.clock());
  }
}
