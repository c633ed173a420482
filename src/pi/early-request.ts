// A request that is sent before it is known to be wanted. Its answer goes nowhere unless an equal request claims it.
import { isDeepStrictEqual } from "node:util";
import type { Spend } from "../lib/meter.ts";
import type { Account, Reply, Request } from "./calls.ts";

type Send = (request: Request, account: Account, signal: AbortSignal) => Promise<Reply>;

export class EarlyRequest {
  readonly #request: Request;
  readonly #account: Account;
  readonly #abort = new AbortController();
  readonly #reply: Promise<Reply>;
  #state: "open" | "claimed" | "dropped" = "open";
  #cost: [spend: Spend, ms: number] | undefined;
  #text = "";
  #onText: Request["onText"];

  constructor(request: Request, account: Account, signal: AbortSignal, send: Send) {
    this.#request = request;
    this.#account = account;
    const onText = (text: string): void => {
      this.#text = text;
      this.#onText?.(text);
    };
    const spent = (spend: Spend, ms: number): void => {
      this.#cost = [spend, ms];
    };
    this.#reply = send({ ...request, onText }, { ...account, spent }, AbortSignal.any([signal, this.#abort.signal]));
    // Whoever claims it gets the error.
    this.#reply.catch(() => {});
  }

  get isClaimed(): boolean {
    return this.#state === "claimed";
  }

  /** Gives the answer to the first request that asks, if that is the same. Otherwise this one is dropped. */
  async claim(request: Request, account: Account): Promise<Reply | undefined> {
    if (this.#state !== "open") return undefined;
    if (!isDeepStrictEqual(bodyOf(request), bodyOf(this.#request))) return this.drop();
    await account.admitted?.();
    this.#state = "claimed";
    this.#onText = request.onText;
    if (this.#text) request.onText?.(this.#text);
    return this.#reply.finally(() => this.#bookIn(account));
  }

  /** Resolves once its cost has been counted. */
  async drop(): Promise<undefined> {
    if (this.#state !== "open") return;
    this.#state = "dropped";
    this.#abort.abort();
    await this.#reply.catch(() => {});
    this.#bookIn(this.#account);
  }

  #bookIn(account: Account): void {
    if (this.#cost) account.spent?.(...this.#cost);
  }
}

/** All that decides what the provider is sent. */
function bodyOf({ model, messages, options, tweaks }: Request): unknown {
  const untimed = messages.map((message) => ({ ...message, timestamp: 0 }));
  return { model, messages: untimed, options: { ...options, onPayload: undefined }, tweaks };
}
