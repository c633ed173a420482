// A request that is sent before it is known to be wanted. Its answer goes nowhere unless an equal request claims it.
import { isDeepStrictEqual } from "node:util";
import type { Spend } from "../lib/meter.ts";
import type { Billing, Reply, Request } from "./request.ts";

type Send = (request: Request, billing: Billing, signal: AbortSignal) => Promise<Reply>;

export class EarlyRequest {
  readonly #request: Request;
  readonly #billing: Billing;
  readonly #abort = new AbortController();
  readonly #reply: Promise<Reply>;
  #state: "open" | "claimed" | "dropped" = "open";
  #cost: [spend: Spend, ms: number] | undefined;
  #text = "";
  #onText: Request["onText"];

  constructor(request: Request, billing: Billing, signal: AbortSignal, send: Send) {
    this.#request = request;
    this.#billing = billing;
    const onText = (text: string): void => {
      this.#text = text;
      this.#onText?.(text);
    };
    const spent = (spend: Spend, ms: number): void => {
      this.#cost = [spend, ms];
    };
    this.#reply = send({ ...request, onText }, { ...billing, spent }, AbortSignal.any([signal, this.#abort.signal]));
    // Whoever claims it gets the error.
    this.#reply.catch(() => {});
  }

  get isClaimed(): boolean {
    return this.#state === "claimed";
  }

  /** Gives the answer to the first request that asks, if that is the same. Otherwise this one is dropped. */
  async claim(request: Request, billing: Billing): Promise<Reply | undefined> {
    if (this.#state !== "open") return undefined;
    if (!isDeepStrictEqual(bodyOf(request), bodyOf(this.#request))) return this.drop();
    await billing.admitted?.();
    this.#state = "claimed";
    this.#onText = request.onText;
    if (this.#text) request.onText?.(this.#text);
    return this.#reply.finally(() => this.#bookIn(billing));
  }

  /** Resolves once its cost has been counted. */
  async drop(): Promise<undefined> {
    if (this.#state !== "open") return;
    this.#state = "dropped";
    this.#abort.abort();
    await this.#reply.catch(() => {});
    this.#bookIn(this.#billing);
  }

  #bookIn(billing: Billing): void {
    if (this.#cost) billing.spent?.(...this.#cost);
  }
}

/** All that decides what the provider is sent. */
function bodyOf({ model, messages, options, tweaks }: Request): unknown {
  const untimed = messages.map((message) => ({ ...message, timestamp: 0 }));
  return { model, messages: untimed, options: { ...options, onPayload: undefined }, tweaks };
}
