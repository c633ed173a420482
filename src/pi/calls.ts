import { setImmediate } from "node:timers/promises";
import {
  type AnyModel,
  type Api,
  type AssistantMessage,
  type ClassifierContext,
  type ClassifierResult,
  calculateCost,
  contentText,
  type Message,
  type Model,
  type ModelsSimpleStreamOptions,
  type ProviderResponse,
  type Usage,
} from "@earendil-works/pi-ai";
import { deadline, onePerTick } from "../lib/async.ts";
import { type Meter, NO_SPEND, type Purpose, type Spend } from "../lib/meter.ts";
import { refOf, splitRef } from "../lib/model-ref.ts";
import { patientFetch } from "../lib/patient-fetch.ts";
import { explain } from "../lib/problem.ts";
import type { Secrets } from "../lib/secrets.ts";
import { SECOND } from "../lib/time.ts";
import { batched } from "./batched.ts";
import { classify, type Failure, failure } from "./failure.ts";
import { imageModel } from "./logins.ts";
import { isComplete, textPart } from "./messages.ts";
import { isVirtual, type Models, storedLogins } from "./models.ts";
import type { RequestTweaks } from "./payload.ts";
import { Asker, type Question } from "./question.ts";
import { draftOf } from "./reply-text.ts";
import { type Recording, type Transcriber, transcribe } from "./transcription.ts";

export type { ClassifierAnswer, ClassifierQuestion } from "@earendil-works/pi-ai";

/** Whom a call is counted under, and what they want to hear of it. */
export interface Account {
  purpose: Purpose;
  agent: string;
  account?: string;
  /** How long the call waited for one of its provider's slots. */
  waited?(ms: number): void;
  /** The call has left the queue and is about to be sent. */
  admitted?(): Promise<void>;
  spent?(spend: Spend, ms: number): void;
}

export interface OneCall {
  model: string;
  account: Account;
  /** Counted from when the call is sent, not while it waits its turn. */
  timeoutMs: number;
  signal?: AbortSignal;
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

/** Once an answer's first words are out, people see more only every second or so, and its tokens can wait this long. */
const BATCH_MS = 250;
const BATCHED_APIS = ["openai-completions", "openai-responses"];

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

  /** For src/pi only. */
  get models(): Models {
    return this.#models;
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
        {
          ...{ reason: "direct", thinkingLevel: question.level },
          signal: AbortSignal.any([timeUp.signal, call.signal ?? timeUp.signal]),
        },
      );
      return await this.complete({ ...call, model: refOf(route.model) }, { ...question, level: route.thinkingLevel });
    }
    const answer = await this.#asker.ask(model, question, (asked, context, options) =>
      this.#once(model, call, async (signal) =>
        (
          await this.#models.stream(asked, context, { ...options, signal, ...waitingFor(model, call.timeoutMs) })
        ).result(),
      ),
    );
    return contentText(answer.content, "");
  }

  async classify(call: OneCall, context: ClassifierContext): Promise<ClassifierResult["answers"]> {
    const { runtime } = this.#models;
    const model = runtime.getModelOfType("classifier", ...splitRef(call.model));
    if (!model) throw new Error(`${call.model} is not a classifier`);
    const result = await this.#once(model, call, (signal) =>
      runtime.classify(model, context, { signal, maxRetries: 0, ...waitingFor(model, call.timeoutMs) }),
    );
    return result.answers;
  }

  async paint(call: OneCall, prompt: string): Promise<{ bytes: Buffer; mimeType: string }> {
    const { runtime } = this.#models;
    const model = imageModel(this.#models, call.model);
    const { output } = await this.#once(model, call, (signal) =>
      runtime.generateImages(
        model,
        { input: [textPart(prompt)] },
        { signal, maxRetries: 0, ...waitingFor(model, call.timeoutMs) },
      ),
    );
    const image = output.find((part) => part.type === "image");
    if (image) return { bytes: Buffer.from(image.data, "base64"), mimeType: image.mimeType };
    throw new Error(`${call.model} made no picture. ${contentText(output, " ")}`.trim());
  }

  async transcribe(
    { account, timeoutMs, signal }: Omit<OneCall, "model">,
    to: Transcriber,
    recording: Recording,
  ): Promise<string> {
    const { purpose, agent, account: name } = account;
    const settle = await this.#meter.admit(
      { purpose, agent, account: name, provider: to.provider, billed: to.usdPerMinute > 0 },
      signal,
    );
    using timeUp = deadline(timeoutMs);
    const began = performance.now();
    let spend = NO_SPEND;
    try {
      const stop = AbortSignal.any([timeUp.signal, signal ?? timeUp.signal]);
      const { text, usd } = await transcribe(to, recording, stop, patientFetch(timeoutMs));
      spend = { ...NO_SPEND, usd };
      return text;
    } finally {
      account.spent?.(spend, performance.now() - began);
      await settle(spend);
    }
  }

  /** For src/pi only. Throws when `signal` aborts or the budget refuses the call. */
  async stream(
    { model, messages, options, fast, estimate, onText }: Request,
    account: Account,
    { signal, silenceMs }: { signal: AbortSignal; silenceMs: number },
  ): Promise<Reply> {
    const settle = await this.#admit(model, account, signal);
    const silence = new AbortController();
    const watchdog = setTimeout(() => silence.abort(), silenceMs);
    let response: ProviderResponse | undefined;
    let message: AssistantMessage | undefined;
    let holdMs = 0;
    let lookAt = performance.now() + SECOND;
    const inBatches: typeof fetch = async (...request) =>
      batched(await patientFetch(silenceMs)(...request), () => holdMs);
    try {
      const events = await this.#models.stream(
        model,
        { messages },
        {
          ...options,
          signal: AbortSignal.any([signal, silence.signal]),
          ...waitingFor(model, silenceMs),
          ...(BATCHED_APIS.includes(model.api) && { fetch: inBatches }),
          onResponse(latest) {
            response = latest;
          },
        },
      );
      for await (const event of events) {
        watchdog.refresh();
        if (event.type !== "text_delta") continue;
        const text = contentText(event.partial.content, "");
        onText?.(text);
        if (holdMs > 0 || performance.now() < lookAt) continue;
        // A text may begin with thinking, which is not shown.
        if (draftOf(text).trim()) holdMs = BATCH_MS;
        lookAt = performance.now() + SECOND;
      }
      message = await events.result();
    } finally {
      clearTimeout(watchdog);
      const spend = message ? spendOf(fast ? atPriorityPrice(model, message.usage) : message.usage) : NO_SPEND;
      const isUnreported = signal.aborted && spend.input + spend.cacheRead + spend.cacheWrite === 0;
      await settle((isUnreported && estimate) || spend);
    }
    if (isComplete(message)) return { message };
    signal.throwIfAborted();
    if (!silence.signal.aborted) return { message, failure: classify(message, response) };
    return { message, failure: failure("silent", `it sent nothing for ${silenceMs / SECOND} seconds`) };
  }

  async #once<Result extends { stopReason: string; errorMessage?: string; usage?: Usage }>(
    model: AnyModel,
    call: OneCall,
    send: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    const settle = await this.#admit(model, call.account, call.signal);
    using timeUp = deadline(call.timeoutMs);
    let result: Result | undefined;
    try {
      result = await send(call.signal ? AbortSignal.any([timeUp.signal, call.signal]) : timeUp.signal);
    } finally {
      await settle(result?.usage ? spendOf(result.usage) : NO_SPEND);
    }
    if (result.stopReason !== "error" && result.stopReason !== "aborted") return result;
    throw new Error(timeUp.signal.aborted ? `no answer within ${call.timeoutMs} ms` : explain(result.errorMessage));
  }

  async #admit(model: AnyModel, account: Account, signal?: AbortSignal): Promise<(spend: Spend) => Promise<void>> {
    const { runtime } = this.#models;
    const { provider, cost } = model;
    // An image model may be priced by the picture, which the catalogue shows as nothing a token.
    const billed = this.#models.isBilled(provider, model.type === "image" ? { input: 0, output: 1 } : cost);
    const { purpose, agent, account: name } = account;
    const queued = performance.now();
    const settle = await this.#meter.admit({ purpose, agent, account: name, provider, billed }, signal);
    try {
      account.waited?.(performance.now() - queued);
      await account.admitted?.();
      // An expired sign-in is renewed here, so that the call's own time limit cannot cut that off.
      if (runtime.isUsingOAuth(provider)) await this.#learnLogin(model, signal);
    } catch (error) {
      await settle(NO_SPEND);
      throw error;
    }
    const began = performance.now();
    // A key may have changed too. It is looked up while the provider works, and known before the answer is used.
    const learned = runtime.isUsingOAuth(provider) || setImmediate().then(() => this.#learnLogin(model, signal));
    return async (spend) => {
      const counted = billed ? spend : { ...spend, usd: 0 };
      account.spent?.(counted, performance.now() - began);
      await learned;
      await this.#afterAnswer();
      await settle(counted);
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

function spendOf({ input, output, cacheRead, cacheWrite, cost }: Usage): Spend {
  return { input, output, cacheRead, cacheWrite, usd: cost.total };
}

/** Pi's multipliers for priority processing, applied to the list price so that they count once. */
function atPriorityPrice(model: Model<Api>, usage: Usage): Usage {
  const listPrice = calculateCost(model, structuredClone(usage)).total;
  const total = Math.max(usage.cost.total, listPrice * (model.id === "gpt-5.5" ? 2.5 : 2));
  return { ...usage, cost: { ...usage.cost, total } };
}
