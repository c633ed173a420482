import type { Tier } from "./access.ts";

export type Purpose = "agent" | "judge" | "worker" | "compaction" | "cache" | "voice" | "image" | "embedding";

export interface Spend {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  usd: number;
}

export const NO_SPEND: Spend = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, usd: 0 };

export function addSpend(a: Spend, b: Spend): Spend {
  return {
    input: a.input + b.input,
    output: a.output + b.output,
    cacheRead: a.cacheRead + b.cacheRead,
    cacheWrite: a.cacheWrite + b.cacheWrite,
    usd: a.usd + b.usd,
  };
}

export interface ModelCall {
  purpose: Purpose;
  /** The agent or group that the call is counted under. */
  agent: string;
  /** From the scope of the conversation that it is for. */
  account?: string;
  /** Of the person whom it is for. The lower ones have less of the budget. */
  tier?: Tier;
  provider: string;
  /** False for flat-rate plans and unpriced models. */
  billed: boolean;
}

/** `hasFailed`: the provider gave an error, and no answer. */
export type Settle = (spend: Spend, hasFailed?: boolean) => Promise<void>;

/** Every model call passes here. */
export interface Meter {
  /** Waits for the call's turn, or throws when the budget refuses it. Call the result once, when the call has ended. */
  admit(call: ModelCall, signal?: AbortSignal): Promise<Settle>;
}

/** For commands that a person runs by hand and that write nothing. */
export const UNMETERED: Meter = { admit: async () => async () => {} };
