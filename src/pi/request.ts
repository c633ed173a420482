import type { Api, AssistantMessage, Message, Model, ModelsSimpleStreamOptions } from "@earendil-works/pi-ai";
import type { ModelCall, Spend } from "../lib/meter.ts";
import type { Failure } from "./failure.ts";
import type { RequestTweaks } from "./payload.ts";

/** Whom a call is counted under, and what they want to hear of it. */
export interface Billing extends Pick<ModelCall, "purpose" | "agent" | "account" | "tier"> {
  /** How long the call waited for one of its provider's slots. */
  waited?(ms: number): void;
  /** The call has left the queue and is about to be sent. */
  admitted?(): Promise<void>;
  spent?(spend: Spend, ms: number): void;
}

/** One request of a conversation. */
export interface Request {
  model: Model<Api>;
  messages: Message[];
  options: ModelsSimpleStreamOptions;
  /** Priority processing, whose price Pi counts only when the provider's answer mentions it. */
  fast?: boolean;
  /** What `options.onPayload` changes in the body. */
  tweaks?: RequestTweaks;
  /** About how long its prompt is, where it is a conversation's next request. */
  tokens?: number;
  /** What to count if it is cut off before the provider has said what it used. */
  estimate?: Spend;
  /** The answer to its last try, for a virtual model's router. */
  failed?: AssistantMessage;
  /** The text so far. */
  onText?(text: string): void;
}

export interface Reply {
  message: AssistantMessage;
  failure?: Failure;
}

/** Throws when the run's signal aborts or the budget refuses the call. */
export type Send = (request: Request, billing: Billing, how?: { retries: boolean }) => Promise<Reply>;
