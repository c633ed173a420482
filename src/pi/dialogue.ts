import { type Api, contentText, type Message, type Model } from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import { causeOfMiss, lifetimeOf, type Retention, retentionFor } from "./cache.ts";
import { carriedOver } from "./carried.ts";
import { compactionSizes, cutPoint, excerptBefore, type Summariser, summarise } from "./compaction.ts";
import { addPrivateTexts, contextOf, type ModelInput, promptTokensOf } from "./context.ts";
import { flattened } from "./declarable.ts";
import { ageImages, removeImages, shorten, withdrawThisTurn } from "./edits.ts";
import { type Cause, type Failure, failure } from "./failure.ts";
import { instruct } from "./instructions.ts";
import { type Answer, callsOf, detailsOf, imagesOf, noteOf } from "./messages.ts";
import type { Models } from "./models.ts";
import { tweakPayload } from "./payload.ts";
import { type Failing, repair } from "./repairs.ts";
import { cleaned, drafting, flawIn, thinkingOf } from "./reply-text.ts";
import type { Reply, Request } from "./request.ts";
import type { RunOptions } from "./run-options.ts";
import { withToolsNamed } from "./tool-names.ts";
import { declare, TOOL_CALL, TOOL_SEARCH } from "./tool-search.ts";
import { messagesOf } from "./transcript.ts";
import { limitedTo, roomToAnswer, tokensIn, tokensOf } from "./window.ts";

export interface DialogueParts extends Summariser {
  config: Config;
  models: Models;
  /** The names of the tools whose schemas this model's provider has refused. The dialogue adds to it. */
  refusedTools: Set<string>;
  /** A request has been answered, so its prompt is in the provider's cache. */
  onCached(request: Request, answer: Answer): void;
}

const MOST_OVERFLOWS = 3;
/** However often a server reports an overflow, its window is not taken to be smaller than this. */
const LEAST_WINDOW = 4096;
const SHORTEST_TEXT = 400;
const WORTH_A_SUMMARY = 1000;
/** What the model is told when its reply is no answer. It gets one more try. */
const ASK_AGAIN: Partial<Record<Cause, string>> = {
  empty: "Your reply was empty. Answer the person now.",
  "only thinking": "You ran out of room while thinking. Think less, and answer the person now.",
  "call as text":
    "You wrote a tool call as text, so nothing ran. Make a real tool call, or answer in words without one.",
  "malformed call": "Your tool call was not valid, so nothing ran. Make it again with care, or answer in words.",
};
/** A summary that fails for one of these reasons would fail again. */
const UNSUMMARISABLE: Cause[] = ["refusal", "bad request", "overflow", "too large", "empty"];
const GO_ON = "Carry on from the results above.";

/** Gets the next answer from a model: fits the conversation to its window, and repairs what its provider objects to. */
export class Dialogue {
  readonly #parts: DialogueParts;
  readonly #options: RunOptions;
  #window: number;
  #retention: Retention;
  #privateTexts: string[] = [];
  readonly #refusedTools: Set<string>;
  /** The tokens of the latest request and its answer. */
  #used = Infinity;

  constructor(parts: DialogueParts, options: RunOptions) {
    this.#parts = parts;
    this.#options = options;
    this.#window = parts.model.contextWindow;
    this.#refusedTools = new Set(parts.refusedTools);
    // A worker never pauses, so the dearer long retention would gain it nothing.
    this.#retention = parts.billing.purpose === "worker" ? "short" : parts.config.pi.cacheRetention;
  }

  /** It shrinks when the server reports an overflow. */
  get window(): number {
    return this.#window;
  }

  /** Gives the reader's private texts to the model, now and again after a compaction. */
  addPrivateTexts(texts: string[]): void {
    this.#privateTexts = texts;
    addPrivateTexts(this.#options.transcript, this.#options.reader ?? "", texts);
  }

  /** The answer is not yet in the transcript. A failure is, so that the next turn knows of it. */
  async next(): Promise<Answer | Failure> {
    const { transcript, reader = "" } = this.#options;
    let reply = await this.#sendWithinWindow();
    const hint = reply.failure && ASK_AGAIN[reply.failure.cause];
    if (hint) {
      transcript.addNote(noteOf(hint));
      reply = await this.#sendWithinWindow();
    }
    if (reply.failure) reply = (await this.#sendRepaired(reply.failure)) ?? reply;
    if (!reply.failure) return { ...reply.message, reader };
    transcript.manager.appendMessage({ ...reply.message, content: [], stopReason: "error" });
    // Any of these would come again with every later request.
    const { cause } = reply.failure;
    if (cause === "refusal" || (this.#compacts && (cause === "overflow" || cause === "too large")))
      withdrawThisTurn(transcript);
    return reply.failure;
  }

  /** After a turn's answer, so that the next turn need not wait for a summary. */
  async compactIfDue(isAnswered: boolean): Promise<void> {
    const { limit } = this.#sizes;
    // The reply waits for this, so a conversation that is far from the limit is not counted again.
    if (!this.#compacts || this.#used < limit / 2 || this.#context().tokens <= limit) return;
    await this.#options.checkpoint?.();
    await this.#compact(this.#sizes.keep, { isAnswered });
  }

  async #sendWithinWindow(): Promise<Reply> {
    const { models } = this.#parts;
    const { model: ref } = this.#options;
    let keep: number | undefined;
    for (let overflows = 0; ; overflows++) {
      const context = await this.#fit(keep);
      const reply = await this.#send(context);
      const { cause, window, allowance } = reply.failure ?? {};
      // Where there are images, it is they that take the bytes.
      const isTextTooLarge = cause === "too large" && !context.messages.some((message) => imagesOf(message).length > 0);
      if ((cause !== "overflow" && !isTextTooLarge) || overflows === MOST_OVERFLOWS || !this.#compacts) return reply;
      if (window && models.learnWindow(ref, window)) {
        await models.prepare(ref);
        this.#window = window;
      } else if (allowance && allowance < this.#window) {
        this.#window = Math.max(LEAST_WINDOW, allowance);
      } else {
        this.#window = Math.max(LEAST_WINDOW, Math.floor(0.8 * Math.min(this.#window, context.tokens)));
        keep = keep === undefined ? this.#sizes.keep : 0;
      }
    }
  }

  /** With `keep`, compacts down to that many tokens even if the conversation seems to fit. */
  async #fit(keep?: number): Promise<ModelInput> {
    ageImages(this.#options.transcript);
    const context = this.#context();
    const { limit } = this.#sizes;
    if (!this.#compacts || (keep === undefined && context.tokens <= limit)) return context;
    this.#shorten(2 * this.#window);
    const isDue = keep !== undefined || this.#context().tokens > limit;
    const mustShrink = keep !== undefined || context.tokens > Math.min(1.2 * limit, this.#window);
    if (isDue && !(await this.#compact(keep ?? this.#sizes.keep, { mustShrink }))) return this.#context();
    const isTooFull = (): boolean => this.#context().tokens > Math.max(limit, 0.8 * this.#window);
    if (isTooFull() && removeImages(this.#options.transcript, "all")) this.#options.onRepair?.("images");
    for (let size = this.#window; size >= SHORTEST_TEXT && isTooFull(); size = Math.floor(size / 2))
      this.#shorten(size);
    return this.#context();
  }

  #shorten(characters: number): void {
    const shortened = shorten(this.#options.transcript, characters);
    const cutsOpening = shortened.some(({ ofThisTurn, message }) => ofThisTurn && message?.role === "user");
    if (cutsOpening) this.#options.onRepair?.("long message");
  }

  /** Returns false when there is no summary. If the conversation `mustShrink` and none can be had, an excerpt stands in. */
  async #compact(keep: number, { mustShrink = false, isAnswered = false }): Promise<boolean> {
    const { transcript, onRepair } = this.#options;
    const history = tokensOf(messagesOf(transcript.visible()));
    // Where the prompt and tools fill the window by themselves, a summary with every request would not help.
    const isWorthIt = keep === 0 || history > Math.min(WORTH_A_SUMMARY, this.#sizes.limit / 8);
    const room = isAnswered ? 0 : this.#sizes.limit / 3;
    const cutKeeping = (tokens: number): number => cutPoint(transcript.visible(), Math.min(tokens, history / 2));
    // What is carried over comes out of what is kept, or a long request would bring a compaction with every round.
    const carried = tokensIn(carriedOver(transcript.visible(), cutKeeping(keep), room).request.join(""));
    const cut = isWorthIt ? cutKeeping(Math.max(keep / 4, keep - carried)) : 0;
    if (cut === 0) return true;
    const summary = await summarise(this.#parts, transcript, cut, this.#window);
    if (typeof summary !== "string") {
      if (!mustShrink || !UNSUMMARISABLE.includes(summary.cause)) return false;
      onRepair?.("history");
    }
    transcript.replaceBefore(
      cut,
      typeof summary === "string" ? summary : excerptBefore(transcript, cut, this.#window),
      room,
    );
    const goesOn = transcript.batch().calls.length > 0 || transcript.answers().length === 0;
    if (goesOn) this.addPrivateTexts(this.#privateTexts);
    return true;
  }

  async #sendRepaired(failed: Failure): Promise<Reply | undefined> {
    const { transcript, tools, hasFallback, onRepair } = this.#options;
    const failing: Failing = {
      transcript,
      hasFallback,
      send: () => this.#send(this.#context(), { retries: false }),
      summarise: (cut) => summarise(this.#parts, transcript, cut, this.#window),
      shortenRetention: () => {
        const wasLong = this.#retention === "long";
        this.#retention = "short";
        return wasLong;
      },
      dropThinking: () => this.#context({ afresh: true }).previous !== undefined,
      redeclare: (isRefused) => {
        const refused = tools.filter((tool) => isRefused?.(tool) && !this.#refusedTools.has(tool.name));
        if (isRefused && refused.length === 0) return false;
        for (const { name } of refused) this.#refusedTools.add(name);
        this.#context({ afresh: true });
        return true;
      },
    };
    const repaired = await repair(failing, failed);
    if (repaired) for (const name of this.#refusedTools) this.#parts.refusedTools.add(name);
    for (const kind of repaired?.made ?? []) onRepair?.(kind);
    return repaired?.reply;
  }

  async #send(context: ModelInput, sending?: { retries: boolean }): Promise<Reply> {
    const { send, model, billing, onCached } = this.#parts;
    const { transcript, tools, maySkip, effort, fast, forceTool, maxRounds, onText, onCacheMiss } = this.#options;
    if (needsUserTurn(model, context.messages)) {
      transcript.addNote(noteOf(GO_ON));
      return this.#send(this.#context(), sending);
    }
    const level = effort === "provider" ? "off" : effort;
    const tweaks = {
      cachedUpTo: context.cachedUpTo,
      providerDefault: effort === "provider",
      fast,
      forceTool: transcript.answers().length === 0 ? forceTool : undefined,
    };
    const { answer: previous } = context.previous ?? {};
    const thinking = thinkingOf(model, previous);
    const request: Request = {
      model: limitedTo(
        model,
        Math.min(roomToAnswer(this.#window, context.tokens), this.#options.maxTokens ?? Infinity),
      ),
      messages: context.messages,
      options: {
        reasoning: level === "off" ? undefined : level,
        toolChoice: tools.length > 0 && transcript.answers().length >= maxRounds ? noCalls(model) : undefined,
        sessionId: transcript.id,
        cacheRetention: retentionFor(model, this.#retention),
        onPayload: (payload, sentTo) => tweakPayload((sentTo ?? model).api, payload, tweaks),
      },
      fast,
      tweaks,
      tokens: context.tokens,
      onText: onText && drafting(onText, thinking),
    };
    const reply = await send(request, billing, sending);
    const names = tools.length > 0 ? [TOOL_SEARCH, TOOL_CALL, ...tools.map(({ name }) => name)] : [];
    const message: Answer = { thinkingLevel: level, ...withToolsNamed(cleaned(reply.message, thinking), names) };
    const failed = reply.failure ?? this.#silentOverflow(message) ?? flawIn(message, names, maySkip);
    if (failed) {
      onText?.(() => "");
      return { message, failure: failed };
    }
    const miss = causeOfMiss(context.previous, message, lifetimeOf(model, this.#retention));
    if (miss) onCacheMiss?.(miss);
    this.#used = Math.max(context.tokens + tokensOf([message]), promptTokensOf(message) + message.usage.output);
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

  #context({ afresh = false } = {}): ModelInput {
    const { model } = this.#parts;
    const { transcript, prompt, reader } = this.#options;
    const found = transcript
      .visible()
      .flatMap(({ message }) => (message?.role === "toolResult" && detailsOf(message).found) || []);
    const specs = this.#options.tools.map((tool) =>
      this.#refusedTools.has(tool.name) ? { ...tool, schema: flattened(tool.schema) } : tool,
    );
    const tools = declare(specs, this.#window, found);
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

/** Bedrock has no such choice. Pi would leave the tools out, which Bedrock refuses once the history holds calls. */
function noCalls({ api }: Model<Api>): "none" | undefined {
  return api === "bedrock-converse-stream" ? undefined : "none";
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
