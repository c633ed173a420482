import { type Api, cleanupSessionResources, type Model } from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import { type WarmCache, warmCacheOf } from "./cache.ts";
import type { ModelCalls } from "./calls.ts";
import { compactionSizes, cutPoint, summarise } from "./compaction.ts";
import { promptTokensOf } from "./context.ts";
import { Dialogue, type DialogueParts } from "./dialogue.ts";
import { EarlyRequest } from "./early-request.ts";
import { whyUnusable } from "./logins.ts";
import { runLoop } from "./loop.ts";
import type { Answer } from "./messages.ts";
import type { Models } from "./models.ts";
import type { Billing, Reply, Request, Send } from "./request.ts";
import type { Ending, RunOptions } from "./run-options.ts";
import { messagesOf, type Transcript } from "./transcript.ts";
import { Warming } from "./warming.ts";
import { tokensOf } from "./window.ts";

/** Runs the agent's loop on Pi. Nothing of a run outlasts it in memory, so nothing can fall behind the database. */
export class Engine {
  readonly #config: Config;
  readonly #models: Models;
  readonly #calls: ModelCalls;
  /** By transcript. */
  readonly #warming = new Map<string, Warming>();
  /** By model. A process that does not know them yet pays with a few refused requests. */
  readonly #refusedTools = new Map<string, Set<string>>();

  constructor(config: Config, models: Models, calls: ModelCalls) {
    this.#config = config;
    this.#models = models;
    this.#calls = calls;
  }

  /** Throws when the signal aborts, the budget refuses a call, or the model cannot run. */
  async run(options: RunOptions, billing: Billing): Promise<Ending> {
    const config = this.#config;
    const { id } = options.transcript;
    const { agent, account, tier } = billing;
    const onCached = (request: Request, answer: Answer): void => {
      if (config.pi.cacheWarming === "off") return;
      const warming = new Warming();
      this.#warming.get(id)?.end();
      this.#warming.set(id, warming);
      const send = (refresh: Request, signal: AbortSignal): Promise<Reply> =>
        this.#calls.sendOnce(refresh, { purpose: "cache", agent, account, tier }, { config, signal });
      // A refresh that is refused or cut off ends the warming, and nothing else.
      void warming
        .keep(request, promptTokensOf(answer), send)
        .catch(() => {})
        .then(() => this.#warming.get(id) === warming && this.#warming.delete(id));
    };
    this.#warming.get(id)?.end();
    try {
      return await this.#loop(options, { send: this.#sender(options), billing, onCached });
    } finally {
      const warming = this.#warming.get(id);
      if (warming && config.pi.cacheWarming === "idle" && billing.purpose === "agent") warming.idle = true;
      else warming?.end();
      cleanupSessionResources(id);
    }
  }

  /** The request that `run` would begin with, unless a summary has to come first. It changes the transcript as `run` does. */
  async firstRequest(options: RunOptions): Promise<(Request & { tokens: number }) | undefined> {
    const first = Promise.withResolvers<Request>();
    const send = (request: Request): never => {
      first.resolve(request);
      throw new Error("The request is only looked at.");
    };
    const loop = this.#loop(options, { send, billing: { purpose: "agent", agent: "" }, onCached() {} });
    const request = await Promise.race([first.promise, loop.then(() => {})]);
    return request?.tokens === undefined ? undefined : { ...request, tokens: request.tokens };
  }

  sendEarly(request: Request, billing: Billing, signal: AbortSignal): EarlyRequest {
    return new EarlyRequest(request, billing, signal, (early, to, stop) =>
      this.#calls.sendOnce(early, to, { config: this.#config, signal: stop }),
    );
  }

  /** Summarises the older part of a transcript and returns its former size. Throws if that cannot be done. */
  async compact(options: Pick<RunOptions, "transcript" | "model" | "signal">, billing: Billing): Promise<number> {
    const { transcript } = options;
    const model = await this.#modelOf(options.model);
    const visible = transcript.visible();
    const cut = cutPoint(visible, compactionSizes(this.#config, model, model.contextWindow).keep);
    if (cut === 0) throw new Error("there is too little to summarise.");
    const summary = await summarise(
      { send: this.#sender(options), model, billing },
      transcript,
      cut,
      model.contextWindow,
    );
    if (typeof summary !== "string") throw new Error(`${options.model} did not answer: ${summary.error}`);
    this.#warming.get(transcript.id)?.end();
    transcript.replaceBefore(cut, summary);
    return tokensOf(messagesOf(visible));
  }

  warmCache(transcript: Transcript): WarmCache | undefined {
    return warmCacheOf(transcript, (ref) => this.#models.chat(ref), this.#config.pi.cacheRetention);
  }

  async #loop(options: RunOptions, own: Pick<DialogueParts, "send" | "billing" | "onCached">): Promise<Ending> {
    const model = await this.#modelOf(options.model);
    const refusedTools = this.#refusedTools.get(options.model) ?? new Set();
    this.#refusedTools.set(options.model, refusedTools);
    const parts = { ...own, config: this.#config, models: this.#models, model, refusedTools };
    return runLoop(new Dialogue(parts, options), options, this.#config.dataDir);
  }

  #sender(options: Pick<RunOptions, "signal">): Send {
    return (request, billing, how) => this.#calls.send(request, billing, { ...options, ...how, config: this.#config });
  }

  async #modelOf(ref: string): Promise<Model<Api>> {
    const problem = whyUnusable(this.#models, ref);
    if (!problem) await this.#models.prepare(ref);
    const model = this.#models.chat(ref);
    if (problem || !model) throw problem;
    return model;
  }
}
