import { setImmediate, setTimeout as sleep } from "node:timers/promises";
import {
  type AnyModel,
  type Api,
  type AssistantMessage,
  type ClassifierContext,
  type ClassifierResult,
  calculateCost,
  contentText,
  type Model,
  type ProviderResponse,
  type Usage,
} from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import { deadline, onePerTick } from "../lib/async.ts";
import { type Meter, NO_SPEND, type Settle, type Spend } from "../lib/meter.ts";
import { refOf, splitRef } from "../lib/model-ref.ts";
import { patientFetch } from "../lib/patient-fetch.ts";
import { explain } from "../lib/problem.ts";
import type { Secrets } from "../lib/secrets.ts";
import { MINUTE, SECOND } from "../lib/time.ts";
import { type Embedder, embed } from "./embeddings.ts";
import { classify, failure, waitAfter } from "./failure.ts";
import { withImageData } from "./images.ts";
import { imageModel } from "./logins.ts";
import { isComplete, textPart } from "./messages.ts";
import { isVirtual, type Models, storedLogins } from "./models.ts";
import { Asker, type Question } from "./question.ts";
import type { Billing, Reply, Request } from "./request.ts";
import type { RunOptions } from "./run-options.ts";
import { type Recording, type Transcriber, transcribe } from "./transcription.ts";
import { limitedTo } from "./window.ts";

export type { ClassifierAnswer, ClassifierQuestion } from "@earendil-works/pi-ai";

export interface OneCall {
  model: string;
  billing: Billing;
  /** Counted from when the call is sent, not while it waits its turn. */
  timeoutMs: number;
  signal?: AbortSignal;
}

/** How a conversation's requests are sent. */
interface Sending extends Pick<RunOptions, "signal" | "hasFallback" | "onWait" | "early"> {
  config: Config;
  retries?: boolean;
}

const DEFAULT_SILENCE = 5 * MINUTE;
/** With credit for fewer tokens than this, an account counts as empty. */
const SHORTEST_ANSWER = 2000;

/** The one way to a provider: each call is admitted by the meter, bounded in time and counted. */
export class ModelCalls {
  readonly #models: Models;
  readonly #meter: Meter;
  readonly #secrets: Secrets;
  readonly #afterAnswer = onePerTick();
  readonly #asker = new Asker();

  constructor(models: Models, meter: Meter, secrets: Secrets) {
    this.#models = models;
    this.#meter = meter;
    this.#secrets = secrets;
  }

  /** One question to a chat model. Throws when there is no answer in time. */
  async complete(call: OneCall, question: Question): Promise<string> {
    const model = this.#models.chat(call.model);
    if (!model) throw new Error(`${call.model} is not a chat model`);
    if (isVirtual(model)) {
      using timeUp = deadline(call.timeoutMs);
      const route = await this.#models.runtime.resolveModel(
        model,
        [{ role: "user", content: question.user, timestamp: 0 }],
        { reason: "direct", thinkingLevel: question.level, signal: either(timeUp.signal, call.signal) },
      );
      return await this.complete({ ...call, model: refOf(route.model) }, { ...question, level: route.thinkingLevel });
    }
    const answer = await this.#asker.ask(model, question, (asked, context, options) =>
      this.#once(model, call, async (limits) =>
        (await this.#models.stream(asked, context, { ...options, ...limits })).result(),
      ),
    );
    return contentText(answer.content, "");
  }

  async classify(call: OneCall, context: ClassifierContext): Promise<ClassifierResult["answers"]> {
    const { runtime } = this.#models;
    const model = runtime.getModelOfType("classifier", ...splitRef(call.model));
    if (!model) throw new Error(`${call.model} is not a classifier`);
    const result = await this.#once(model, call, (limits) =>
      runtime.classify(model, context, { ...limits, maxRetries: 0 }),
    );
    return result.answers;
  }

  async paint(call: OneCall, prompt: string): Promise<{ bytes: Buffer; mimeType: string }> {
    const { runtime } = this.#models;
    const model = imageModel(this.#models, call.model);
    const { output } = await this.#once(model, call, (limits) =>
      runtime.generateImages(model, { input: [textPart(prompt)] }, { ...limits, maxRetries: 0 }),
    );
    const image = output.find((part) => part.type === "image");
    if (image) return { bytes: Buffer.from(image.data, "base64"), mimeType: image.mimeType };
    throw new Error(`${call.model} made no picture. ${contentText(output, " ")}`.trim());
  }

  transcribe(call: Omit<OneCall, "model">, to: Transcriber, recording: Recording): Promise<string> {
    return this.#direct(call, { provider: to.provider, billed: to.usdPerMinute > 0 }, async (...how) => {
      const { text, usd } = await transcribe(to, recording, ...how);
      return [text, { ...NO_SPEND, usd }];
    });
  }

  embed(call: Omit<OneCall, "model">, by: Embedder, texts: string[]): Promise<number[][]> {
    return this.#direct(call, { provider: by.where, billed: by.usdPerMillionTokens > 0 }, async (...how) => {
      const { vectors, spend } = await embed(by, texts, ...how);
      return [vectors, spend];
    });
  }

  /** For src/pi only. Repeats a request that fails for a passing reason. Throws on an abort, or if the budget refuses it. */
  async send(request: Request, billing: Billing, sending: Sending): Promise<Reply> {
    const { config, signal, early, onWait, hasFallback, retries = true } = sending;
    let failed: Request["failed"];
    for (let attempt = 1; ; attempt++) {
      let reply =
        (await early?.claim(request, billing)) ?? (await this.sendOnce({ ...request, failed }, billing, sending));
      // OpenRouter wants credit for the longest answer that is allowed. Other calls may use some of it meanwhile.
      const affordable = Math.floor(0.9 * (reply.failure?.affordable ?? 0));
      if (affordable >= SHORTEST_ANSWER)
        reply = await this.sendOnce({ ...request, model: limitedTo(request.model, affordable) }, billing, sending);
      const ms = reply.failure && retries ? waitAfter(reply.failure, attempt, config.pi.retry, hasFallback) : undefined;
      if (!reply.failure || ms === undefined) return reply;
      failed = reply.message;
      request.onText?.("");
      onWait?.({ ms, failure: reply.failure });
      await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
      onWait?.();
    }
  }

  /** The same with no second try. */
  async sendOnce(request: Request, billing: Billing, { config, signal }: Sending): Promise<Reply> {
    const { model, options, fast, estimate, onText } = request;
    if (isVirtual(model)) {
      const { sendRouted } = await import("./virtual-models.ts");
      return sendRouted(this.#models, request, signal, (routed) => this.sendOnce(routed, billing, { config, signal }));
    }
    const { retry, thinkingBudgets } = config.pi;
    const { timeoutMs: silenceMs = DEFAULT_SILENCE, maxRetries = 0, maxRetryDelayMs } = retry?.provider ?? {};
    const messages = await withImageData(request.messages, config.dataDir);
    const settle = await this.#admit(model, billing, signal);
    const silence = new AbortController();
    const watchdog = setTimeout(() => silence.abort(), silenceMs);
    let response: ProviderResponse | undefined;
    let message: AssistantMessage | undefined;
    try {
      const events = await this.#models.stream(
        model,
        { messages },
        {
          ...{ ...options, maxRetries, maxRetryDelayMs, thinkingBudgets },
          signal: AbortSignal.any([signal, silence.signal]),
          ...waitingFor(model, silenceMs),
          onResponse(latest) {
            response = latest;
          },
        },
      );
      for await (const event of events) {
        watchdog.refresh();
        if (event.type === "text_delta") onText?.(contentText(event.partial.content, ""));
      }
      message = await events.result();
    } finally {
      clearTimeout(watchdog);
      const spend = message ? spendOf(fast ? atPriorityPrice(model, message.usage) : message.usage) : NO_SPEND;
      const isUnreported = signal.aborted && spend.input + spend.cacheRead + spend.cacheWrite === 0;
      await settle((isUnreported && estimate) || spend, message?.stopReason === "error");
    }
    if (isComplete(message)) return { message };
    signal.throwIfAborted();
    if (!silence.signal.aborted) return { message, failure: classify(message, response) };
    return { message, failure: failure("silent", `it sent nothing for ${silenceMs / SECOND} seconds`) };
  }

  /** For a kind of call that Pi does not make. */
  async #direct<Result>(
    { billing, timeoutMs, signal }: Omit<OneCall, "model">,
    to: { provider: string; billed: boolean },
    send: (signal: AbortSignal, send: typeof fetch) => Promise<[Result, Spend]>,
  ): Promise<Result> {
    const { purpose, agent, account, tier } = billing;
    const settle = await this.#meter.admit({ purpose, agent, account, tier, ...to }, signal);
    using timeUp = deadline(timeoutMs);
    const began = performance.now();
    let spend = NO_SPEND;
    try {
      const sent = await send(either(timeUp.signal, signal), patientFetch(timeoutMs));
      spend = sent[1];
      return sent[0];
    } finally {
      billing.spent?.(spend, performance.now() - began);
      await settle(spend);
    }
  }

  async #once<Result extends { stopReason: string; errorMessage?: string; usage?: Usage }>(
    model: AnyModel,
    call: OneCall,
    send: (limits: ReturnType<typeof waitingFor> & { signal: AbortSignal }) => Promise<Result>,
  ): Promise<Result> {
    const settle = await this.#admit(model, call.billing, call.signal);
    using timeUp = deadline(call.timeoutMs);
    let result: Result | undefined;
    try {
      result = await send({ signal: either(timeUp.signal, call.signal), ...waitingFor(model, call.timeoutMs) });
    } finally {
      await settle(result?.usage ? spendOf(result.usage) : NO_SPEND, result?.stopReason === "error");
    }
    if (result.stopReason !== "error" && result.stopReason !== "aborted") return result;
    throw new Error(timeUp.signal.aborted ? `no answer within ${call.timeoutMs} ms` : explain(result.errorMessage));
  }

  async #admit(model: AnyModel, billing: Billing, signal?: AbortSignal): Promise<Settle> {
    const { runtime } = this.#models;
    const { provider, cost } = model;
    // An image model may be priced by the picture, which the catalogue shows as nothing a token.
    const billed = this.#models.isBilled(provider, model.type === "image" ? { input: 0, output: 1 } : cost);
    const { purpose, agent, account, tier } = billing;
    const queued = performance.now();
    const settle = await this.#meter.admit({ purpose, agent, account, tier, provider, billed }, signal);
    try {
      billing.waited?.(performance.now() - queued);
      await billing.admitted?.();
      // An expired sign-in is renewed here, so that the call's own time limit cannot cut that off.
      if (runtime.isUsingOAuth(provider)) await this.#learnLogin(model, signal);
    } catch (error) {
      await settle(NO_SPEND);
      throw error;
    }
    const began = performance.now();
    // A key may have changed too. It is looked up while the provider works, and known before the answer is used.
    const learned = runtime.isUsingOAuth(provider) || setImmediate().then(() => this.#learnLogin(model, signal));
    return async (spend, hasFailed) => {
      const counted = billed ? spend : { ...spend, usd: 0 };
      billing.spent?.(counted, performance.now() - began);
      await learned;
      await this.#afterAnswer();
      await settle(counted, hasFailed);
    };
  }

  async #learnLogin(model: AnyModel, signal?: AbortSignal): Promise<void> {
    const { runtime, agentDir } = this.#models;
    this.#secrets.collect((await runtime.getAuth(model, { signal }).catch(() => undefined))?.auth);
    if (runtime.isUsingOAuth(model.provider)) this.#secrets.collect(storedLogins(agentDir));
  }
}

/** The HTTP client's own limits come later than ours, so that silence is reported as silence and not retried. */
function waitingFor({ api }: AnyModel, ms: number): { timeoutMs: number; fetch?: typeof fetch } {
  // Bedrock's client takes no fetch, and has no limit of its own.
  return { timeoutMs: ms + SECOND, fetch: api === "bedrock-converse-stream" ? undefined : patientFetch(ms) };
}

function either(timeUp: AbortSignal, stop?: AbortSignal): AbortSignal {
  return stop ? AbortSignal.any([timeUp, stop]) : timeUp;
}

function spendOf({ input, output, cacheRead, cacheWrite, cost }: Usage): Spend {
  return { input, output, cacheRead, cacheWrite, usd: cost.total };
}

/** Pi's multipliers for priority processing, applied to the list price so that they count once. */
function atPriorityPrice(model: Model<Api>, usage: Usage): Usage {
  const listPrice = calculateCost(model, structuredClone(usage)).total;
  const total = Math.max(usage.cost.total, listPrice * (model.id === "gpt-5.5" ? 2.5 : 2));
  return { ...usage, cost: { ...usage.cost, total } };
}
