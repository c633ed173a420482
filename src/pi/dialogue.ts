import { type Api, contentText, type Message, type Model } from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import type { Assignment, Repair } from "./assignment.ts";
import { causeOfMiss, lifetimeOf, type Retention, retentionFor } from "./cache.ts";
import type { Account, Reply, Request } from "./calls.ts";
import { Compactor, compactionSizes, cutPoint } from "./compaction.ts";
import { addPrivateTexts, contextOf, promptTokensOf, type RequestContext } from "./context.ts";
import { ageImages, removeImages, shorten, withdrawThisTurn, withdrawUnanswered } from "./edits.ts";
import { type Cause, type Failure, failure, isOutage } from "./failure.ts";
import { instruct } from "./instructions.ts";
import { type Answer, callsOf, detailsOf } from "./messages.ts";
import type { Models } from "./models.ts";
import { tweakPayload } from "./payload.ts";
import { cleaned, draftOf } from "./reply-text.ts";
import { limitedTo, type Requests } from "./requests.ts";
import { declare } from "./tool-search.ts";
import { roomToAnswer, tokensOf } from "./window.ts";

export interface DialogueParts {
  config: Config;
  models: Models;
  requests: Requests;
  model: Model<Api>;
  account: Account;
  /** A request has been answered, so its prompt is in the provider's cache. */
  onCached(request: Request, answer: Answer): void;
}

const MOST_OVERFLOWS = 3;
/** However often a server reports an overflow, its window is not taken to be smaller than this. */
const LEAST_WINDOW = 4096;
const SHORTEST_TEXT = 400;
const WORTH_A_SUMMARY = 1000;
/** The request itself may be at fault. */
const OBJECTIONS: Cause[] = ["bad request", "forbidden", "not found", "overflow"];
const STALE_THINKING = /signature|thinking.{0,20}block|encrypted.content|reasoning.{0,20}item|item.{0,60}reasoning/i;
const HISTORY_REMOVED = "The earlier conversation was removed here, because the provider no longer accepted it.";
const GO_ON = "<rt:note>\nCarry on from the results above.\n</rt:note>";

/** Gets the next answer from a model: fits the conversation to its window, and repairs what its provider objects to. */
export class Dialogue {
  readonly #parts: DialogueParts;
  readonly #assignment: Assignment;
  readonly #compactor: Compactor;
  #window: number;
  #retention: Retention;
  #privateTexts: string[] = [];

  constructor(parts: DialogueParts, assignment: Assignment) {
    this.#parts = parts;
    this.#assignment = assignment;
    this.#compactor = new Compactor(assignment.transcript, parts.requests, parts.model, parts.account);
    this.#window = parts.model.contextWindow;
    // A worker never pauses, so the dearer long retention would gain it nothing.
    this.#retention = parts.account.purpose === "worker" ? "short" : parts.config.pi.cacheRetention;
  }

  /** It shrinks when the server reports an overflow. */
  get window(): number {
    return this.#window;
  }

  /** Gives the reader's private texts to the model, now and again after a compaction. */
  confide(texts: string[]): void {
    this.#privateTexts = texts;
    addPrivateTexts(this.#assignment.transcript, this.#assignment.reader ?? "", texts);
  }

  /** The answer is not yet in the transcript. A failure is, so that the next turn knows of it. */
  async next(): Promise<Answer | Failure> {
    const { transcript, reader = "" } = this.#assignment;
    let reply = await this.#sendWithinWindow();
    if (reply.failure) reply = (await this.#sendRepaired(reply.failure)) ?? reply;
    if (!reply.failure) return { ...cleaned(reply.message), reader };
    transcript.manager.appendMessage({ ...reply.message, content: [], stopReason: "error" });
    // Either would come again with every later request.
    if (reply.failure.cause === "refusal" || (reply.failure.cause === "overflow" && this.#compacts)) {
      withdrawThisTurn(transcript);
    }
    return reply.failure;
  }

  /** After a turn's answer, so that the next turn need not wait for a summary. */
  async compactIfDue(): Promise<void> {
    if (!this.#compacts || this.#context().tokens <= this.#sizes.limit) return;
    await this.#assignment.checkpoint?.();
    await this.#compact(this.#sizes.keep);
  }

  async #sendWithinWindow(): Promise<Reply> {
    const { models } = this.#parts;
    const { model: ref } = this.#assignment;
    let keep: number | undefined;
    for (let overflows = 0; ; overflows++) {
      const context = await this.#fit(keep);
      const reply = await this.#send(context);
      if (reply.failure?.cause !== "overflow" || overflows === MOST_OVERFLOWS || !this.#compacts) return reply;
      const { window } = reply.failure;
      if (window && models.learnWindow(ref, window)) {
        await models.prepare(ref);
        this.#window = window;
      } else {
        this.#window = Math.max(LEAST_WINDOW, Math.floor(0.8 * Math.min(this.#window, context.tokens)));
        keep = keep === undefined ? this.#sizes.keep : 0;
      }
    }
  }

  /** With `keep`, compacts down to that many tokens even if the conversation seems to fit. */
  async #fit(keep?: number): Promise<RequestContext> {
    ageImages(this.#assignment.transcript);
    const context = this.#context();
    const { limit } = this.#sizes;
    if (!this.#compacts || (keep === undefined && context.tokens <= limit)) return context;
    this.#shorten(2 * this.#window);
    const isDue = keep !== undefined || this.#context().tokens > limit;
    if (isDue && !(await this.#compact(keep ?? this.#sizes.keep))) return this.#context();
    const isTooFull = (): boolean => this.#context().tokens > Math.max(limit, 0.8 * this.#window);
    for (let size = this.#window; size >= SHORTEST_TEXT && isTooFull(); size = Math.floor(size / 2))
      this.#shorten(size);
    return this.#context();
  }

  #shorten(characters: number): void {
    const shortened = shorten(this.#assignment.transcript, characters);
    const cutsOpening = shortened.some(({ ofThisTurn, message }) => ofThisTurn && message?.role === "user");
    if (cutsOpening) this.#assignment.onRepair?.("long message");
  }

  /** Returns false when the provider cannot be used at present, which is no reason to lose anything. */
  async #compact(keep: number): Promise<boolean> {
    const visible = this.#assignment.transcript.visible();
    const history = tokensOf(visible.flatMap(({ message }) => message ?? []));
    // Where the prompt and tools fill the window by themselves, a summary with every request would not help.
    const cut =
      keep === 0 || history > Math.min(WORTH_A_SUMMARY, this.#sizes.limit / 8)
        ? cutPoint(visible, Math.min(keep, history / 2))
        : 0;
    if (cut === 0) return true;
    const summary = await this.#compactor.summarise(cut, this.#window);
    if (typeof summary !== "string" && (isOutage(summary) || summary.cause === "login")) return false;
    this.#compactor.replace(cut, typeof summary === "string" ? summary : this.#compactor.excerpt(cut, this.#window));
    if (this.#assignment.transcript.batch().calls.length > 0 || this.#assignment.transcript.answers().length === 0) {
      this.confide(this.#privateTexts);
    }
    return true;
  }

  /** Takes out more and more until the provider answers. If it never does, the conversation stays as it was. */
  async #sendRepaired(failed: Failure): Promise<Reply | undefined> {
    const { transcript, onRepair } = this.#assignment;
    const before = transcript.length;
    const made = new Set<Repair>();
    let repaired: Reply | undefined;
    try {
      for (const { apply, repair } of this.#repairsFor(failed)) {
        if (!(await apply())) continue;
        if (repair) made.add(repair);
        const reply = await this.#send(this.#context(), { retries: false });
        if (!reply.failure) repaired = reply;
        if (!reply.failure || reply.failure.cause !== failed.cause) break;
      }
    } finally {
      if (!repaired && transcript.length > before) transcript.rollBack(before);
    }
    if (repaired) for (const repair of made) onRepair?.(repair);
    return repaired;
  }

  /** Least harmful first. */
  *#repairsFor({ cause, error }: Failure): Generator<{ apply(): boolean | Promise<boolean>; repair?: Repair }> {
    const { transcript, hasFallback } = this.#assignment;
    const objects = OBJECTIONS.includes(cause);
    // These point to the conversation only when they fail one turn after another.
    const recurs = cause === "refusal" || (cause === "server error" && !hasFallback);
    if (!objects && !(recurs && transcript.followsFailure)) return;
    if (/prompt_cache_retention|cache_control.*ttl/.test(error)) yield { apply: () => this.#shortenRetention() };
    if (objects && STALE_THINKING.test(error)) yield { apply: () => this.#dropThinking() };
    yield { apply: () => withdrawUnanswered(transcript) };
    if (cause !== "refusal") {
      yield { apply: () => removeImages(transcript, "this turn"), repair: "images" };
      yield { apply: () => removeImages(transcript, "all"), repair: "images" };
    }
    if (!transcript.followsFailure) return;
    yield {
      apply: () => this.#replaceHistory((cut) => this.#compactor.summarise(cut, this.#window)),
      repair: "history",
    };
    yield { apply: () => this.#replaceHistory(async () => HISTORY_REMOVED), repair: "history" };
  }

  #shortenRetention(): boolean {
    const wasLong = this.#retention === "long";
    this.#retention = "short";
    return wasLong;
  }

  #dropThinking(): boolean {
    if (!this.#context().previous) return false;
    this.#context({ afresh: true });
    return true;
  }

  async #replaceHistory(summarise: (cut: number) => Promise<string | Failure>): Promise<boolean> {
    const visible = this.#assignment.transcript.visible();
    const cut = visible.findIndex(({ ofThisTurn }) => ofThisTurn);
    const wasAnswered = ({ entry, message }: (typeof visible)[number]): boolean =>
      entry.type === "compaction" || (message?.role === "assistant" && message.content.length > 0);
    const summary = visible.slice(0, Math.max(0, cut)).some(wasAnswered) && (await summarise(cut));
    if (typeof summary !== "string") return false;
    this.#compactor.replace(cut, summary);
    return true;
  }

  async #send(context: RequestContext, sending?: { retries: boolean }): Promise<Reply> {
    const { requests, model, account, onCached } = this.#parts;
    const { transcript, effort, fast, forceTool, onText, onCacheMiss } = this.#assignment;
    if (needsUserTurn(model, context.messages)) {
      transcript.addNote(GO_ON);
      return this.#send(this.#context(), sending);
    }
    const level = effort === "provider" ? "off" : effort;
    const tweaks = {
      providerDefault: effort === "provider",
      fast,
      forceTool: transcript.answers().length === 0 ? forceTool : undefined,
    };
    const request: Request = {
      model: limitedTo(model, roomToAnswer(this.#window, context.tokens)),
      messages: context.messages,
      options: {
        reasoning: level === "off" ? undefined : level,
        sessionId: transcript.id,
        cacheRetention: retentionFor(model, this.#retention),
        onPayload: (payload) => tweakPayload(model.api, payload, tweaks),
      },
      fast,
      onText: onText && ((text) => onText(draftOf(text))),
    };
    const reply = await requests.send(request, account, sending);
    const message: Answer = { ...reply.message, thinkingLevel: level };
    const failed = reply.failure ?? this.#silentOverflow(message);
    if (failed) {
      onText?.("");
      return { message, failure: failed };
    }
    const miss = causeOfMiss(context.previous, message, lifetimeOf(model, this.#retention));
    if (miss) onCacheMiss?.(miss);
    onCached(request, message);
    return { message };
  }

  /** Some servers, Ollama among them, cut a prompt to the window without a word. It then fills the window. */
  #silentOverflow(answer: Answer): Failure | undefined {
    const { api, contextWindow } = this.#parts.model;
    const tokens = promptTokensOf(answer);
    const fillsWindow = tokens >= 0.95 * contextWindow && tokens <= contextWindow;
    const isSuspect = api === "openai-completions" && this.#sizes.limit < 0.95 * contextWindow && this.#compacts;
    const hadNoRoom = answer.stopReason === "length" && !contentText(answer.content, "");
    return fillsWindow && (isSuspect || hadNoRoom) ? failure("overflow", "the prompt filled the window") : undefined;
  }

  #context({ afresh = false } = {}): RequestContext {
    const { model } = this.#parts;
    const { transcript, prompt, reader } = this.#assignment;
    const found = transcript
      .visible()
      .flatMap(({ message }) => (message?.role === "toolResult" && detailsOf(message).found) || []);
    const tools = declare(this.#assignment.tools, this.#window, found);
    const sections = typeof prompt === "string" ? [{ name: "agent", text: prompt }] : prompt;
    instruct(transcript, model, { sections, tools, reader }, afresh);
    return contextOf(transcript, model, tools, reader);
  }

  get #compacts(): boolean {
    return this.#parts.config.pi.compaction?.enabled !== false;
  }

  get #sizes(): ReturnType<typeof compactionSizes> {
    return compactionSizes(this.#parts.config, this.#parts.model, this.#window);
  }
}

/** Gemini refuses calls since the last user message that it has not signed, such as another model's. */
function needsUserTurn(model: Model<Api>, messages: Message[]): boolean {
  if (!/gemini/i.test(model.id)) return false;
  const since = messages.slice(messages.findLastIndex(({ role }) => role === "user") + 1);
  return since.some(
    (message) =>
      message.role === "assistant" &&
      callsOf(message).length > 0 &&
      (message.model !== model.id || message.provider !== model.provider),
  );
}
