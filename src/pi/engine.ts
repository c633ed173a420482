import { type Api, cleanupSessionResources, type Model } from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import type { Assignment, Ending, Opening } from "./assignment.ts";
import { type WarmCache, warmCacheOf } from "./cache.ts";
import type { Account, ModelCalls, Request } from "./calls.ts";
import { Compactor, compactionSizes, cutPoint } from "./compaction.ts";
import { promptTokensOf } from "./context.ts";
import type { DialogueParts } from "./dialogue.ts";
import { EarlyRequest } from "./early-request.ts";
import { whyUnusable } from "./logins.ts";
import type { Answer } from "./messages.ts";
import type { Models } from "./models.ts";
import { Requests } from "./requests.ts";
import { Run } from "./run.ts";
import type { Transcript } from "./transcript.ts";
import { messagesOf } from "./transcript.ts";
import { Warming } from "./warming.ts";
import { tokensOf } from "./window.ts";

/** Runs assignments on Pi. Nothing of an assignment outlasts it in memory, so nothing can fall behind the database. */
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

  /** Throws when the assignment's signal aborts, the budget refuses a call, or the model cannot run. */
  async run(assignment: Assignment, account: Account, opening: (window: number) => Promise<Opening>): Promise<Ending> {
    const { id } = assignment.transcript;
    const model = await this.#modelOf(assignment.model);
    const requests = new Requests(this.#config, this.#calls, assignment);
    const onCached = (request: Request, answer: Answer): void => {
      if (this.#config.pi.cacheWarming === "off") return;
      this.#warm(id, (warming) =>
        warming.keep(request, promptTokensOf(answer), (refresh, signal) =>
          requests.once(refresh, { purpose: "cache", agent: account.agent, account: account.account }, signal),
        ),
      );
    };
    this.#warming.get(id)?.end();
    try {
      const parts = { ...this.#partsFor(assignment, model), requests, account, onCached };
      return await new Run(parts, assignment).toEnd(opening);
    } finally {
      const warming = this.#warming.get(id);
      if (warming && this.#config.pi.cacheWarming === "idle" && account.purpose === "agent") warming.idle = true;
      else warming?.end();
      cleanupSessionResources(id);
    }
  }

  /** The request that `run` would begin with, unless a summary has to come first. It changes the transcript as `run` does. */
  async firstRequest(
    assignment: Assignment,
    opening: (window: number) => Promise<Opening>,
  ): Promise<(Request & { tokens: number }) | undefined> {
    const first = Promise.withResolvers<Request>();
    const send = (request: Request): never => {
      first.resolve(request);
      throw new Error("The request is only looked at.");
    };
    const parts = {
      ...this.#partsFor(assignment, await this.#modelOf(assignment.model)),
      ...{ requests: { send }, account: { purpose: "agent", agent: "" } as const, onCached() {} },
    };
    const request = await Promise.race([first.promise, new Run(parts, assignment).toEnd(opening).then(() => {})]);
    return request?.tokens === undefined ? undefined : { ...request, tokens: request.tokens };
  }

  sendEarly(request: Request, account: Account, signal: AbortSignal): EarlyRequest {
    const requests = new Requests(this.#config, this.#calls, { signal });
    return new EarlyRequest(request, account, signal, (...call) => requests.once(...call));
  }

  /** Summarises the older part of a transcript and returns its former size. Throws if that cannot be done. */
  async compact(assignment: Pick<Assignment, "transcript" | "model" | "signal">, account: Account): Promise<number> {
    const model = await this.#modelOf(assignment.model);
    const visible = assignment.transcript.visible();
    const cut = cutPoint(visible, compactionSizes(this.#config, model, model.contextWindow).keep);
    if (cut === 0) throw new Error("there is too little to summarise.");
    const compactor = new Compactor(
      assignment.transcript,
      new Requests(this.#config, this.#calls, assignment),
      model,
      account,
    );
    const summary = await compactor.summarise(cut, model.contextWindow);
    if (typeof summary !== "string") throw new Error(`${assignment.model} did not answer: ${summary.error}`);
    this.#warming.get(assignment.transcript.id)?.end();
    assignment.transcript.replaceBefore(cut, summary);
    return tokensOf(messagesOf(visible));
  }

  warmCache(transcript: Transcript): WarmCache | undefined {
    return warmCacheOf(transcript, (ref) => this.#models.chat(ref), this.#config.pi.cacheRetention);
  }

  #partsFor({ model: ref }: Assignment, model: Model<Api>): Omit<DialogueParts, "requests" | "account" | "onCached"> {
    const refusedTools = this.#refusedTools.get(ref) ?? new Set();
    this.#refusedTools.set(ref, refusedTools);
    return { config: this.#config, models: this.#models, model, refusedTools };
  }

  async #modelOf(ref: string): Promise<Model<Api>> {
    const problem = whyUnusable(this.#models, ref);
    if (!problem) await this.#models.prepare(ref);
    const model = this.#models.chat(ref);
    if (problem || !model) throw problem;
    return model;
  }

  /** A refresh that is refused or cut off ends the warming, and nothing else. */
  #warm(transcript: string, keep: (warming: Warming) => Promise<void>): void {
    const warming = new Warming();
    this.#warming.get(transcript)?.end();
    this.#warming.set(transcript, warming);
    void keep(warming)
      .catch(() => {})
      .then(() => this.#warming.get(transcript) === warming && this.#warming.delete(transcript));
  }
}
