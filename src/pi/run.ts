import {
  type AssistantMessage,
  contentText,
  isContextOverflow,
  isRetryableAssistantError,
} from "@earendil-works/pi-ai";
import { type AgentSession, convertToLlm, type ToolDefinition } from "@earendil-works/pi-coding-agent";
import type { Effort } from "../thinking/levels.ts";
import { requestAt } from "./batch.ts";
import { ModelSilent } from "./calls.ts";
import { callsOf, frame, isComplete } from "./context.ts";
import { tweakPayload } from "./payload.ts";
import type { ToolOutcome, ToolRequest, ToolSpec } from "./tools.ts";
import type { Transcript } from "./transcript.ts";

export interface Opening {
  text: string;
  images: { mimeType: string; data: string }[];
}

/** One agent's work on one model. */
export interface Job {
  transcript: Transcript;
  model: string;
  effort: Effort;
  fast?: boolean;
  /** Forced on the turn's first request only. */
  forceTool?: string;
  prompt: string;
  /** Asked for after the opening, whose calls may add to it. */
  aside?(): Promise<string>;
  tools: ToolSpec[];
  maxRounds: number;
  signal: AbortSignal;
  /** Throws only when the run cannot go on. The same `key` must give the same outcome, after a restart too. */
  callTool(request: ToolRequest): Promise<ToolOutcome>;
  /** The transcript has entries that must be stored before anything further happens. */
  checkpoint?(): Promise<void>;
  /** The text so far of the answer that is arriving. */
  onText?(text: string): void;
}

export type Ending =
  { kind: "answered"; truncated: boolean } | { kind: "ended by tool" } | { kind: "too many rounds" } | Failure;

export interface Failure {
  kind: "failed";
  error: string;
  /** The provider is down, silent, rate-limited or out of quota, so another one might do. */
  outage: boolean;
  /** The provider objects to what the request holds, or to its size. */
  rejected?: boolean;
}

/** Pi starts a run only on a new message. An empty one never reaches the model, which sees where it left off. */
const CARRY_ON = "carry-on";
const ANY_ARGUMENTS = { type: "object" } as ToolDefinition["parameters"];
const NOT_RUN: ToolOutcome = { text: "Not run: an earlier call in this batch ended the turn.", failed: true };
const BAD_REQUEST = /\b(400|413|422)\b|content.?filter|safety|refus/i;
const OUT_OF_QUOTA = /quota|billing|credit|balance|usage.?limit|rate.?limit|\b(402|429|5\d\d)\b/i;

/** Drives a Pi session through one job, from its opening message or from where its transcript stops. */
export class Run {
  readonly #job: Job;
  readonly #fleeting = new Map<string, string>();
  #session: AgentSession | undefined;
  /** Which call of the batch Pi is about to run. */
  #index = 0;
  #ended = false;
  #halted: { reason: unknown } | undefined;

  constructor(job: Job) {
    this.#job = job;
  }

  /** Names alone: Pi would store the rest and compare it at every turn, and each request is given it anyway. */
  get tools(): ToolDefinition[] {
    return this.#job.tools.map(({ name }) => ({
      name,
      label: name,
      description: "",
      parameters: ANY_ARGUMENTS,
      execute: async () => {
        const { key, text, failed } = await this.#call(this.#index);
        return { content: [{ type: "text", text }], details: { key }, isError: failed };
      },
    }));
  }

  /** Ends the run at once. */
  halt(reason: unknown): void {
    this.#halted ??= { reason };
    void this.#session?.abort();
  }

  /** Settles the calls that a crash left open. Gives the ending if no further request is needed. */
  async catchUp(): Promise<Ending | undefined> {
    const { transcript } = this.#job;
    const { calls, results } = transcript.batch();
    // The arguments in an answer that ran out of room may be cut short, and Pi does not run them either.
    const runnable = transcript.answers().at(-1)?.message.stopReason === "length" ? [] : calls;
    for (const [index, call] of runnable.entries()) {
      const answered = index < results.length;
      // A call that Pi refused is in no journal, so it would run now if its tool has been offered since.
      if (answered && !results[index]) continue;
      const outcome = await this.#call(index);
      if (!answered) transcript.addResult(call, outcome.key, outcome);
    }
    return this.#naturalEnding();
  }

  async drive(session: AgentSession, opening: () => Promise<Opening>): Promise<Ending> {
    const { transcript, signal } = this.#job;
    const message = transcript.opened ? undefined : await opening();
    const aside = await this.#job.aside?.();
    const abort = (): void => this.halt(signal.reason);
    signal.throwIfAborted();
    signal.addEventListener("abort", abort);
    this.#session = session;
    const lastAnswer = this.#attach(session, aside);
    try {
      if (message) {
        const images = message.images.map((image) => ({ type: "image" as const, ...image }));
        await session.prompt(message.text, { images, expandPromptTemplates: false });
      } else {
        await session.sendCustomMessage({ customType: CARRY_ON, content: "", display: false }, { triggerTurn: true });
      }
    } finally {
      signal.removeEventListener("abort", abort);
    }
    // An answer stands even if the compaction after it was refused or cut off.
    return this.#naturalEnding() ?? this.#failure(lastAnswer());
  }

  #attach(session: AgentSession, aside?: string): () => AssistantMessage | undefined {
    const { transcript, prompt, tools, effort, fast, forceTool, onText, checkpoint } = this.#job;
    const { agent } = session;
    const { beforeToolCall, finishTurn } = agent;
    const declared = tools.map(({ name, description, schema }) => ({ name, description, parameters: schema }));
    let last: AssistantMessage | undefined;

    agent.toolExecution = "sequential";
    agent.transformContext = async (messages) =>
      frame(convertToLlm(messages), { prompt, aside, tools: declared, fleeting: this.#fleeting });
    agent.onPayload = (payload, model) =>
      tweakPayload(model.api, payload, {
        providerDefault: effort === "provider",
        fast,
        aside,
        forceTool: transcript.answers().length === 0 ? forceTool : undefined,
      });
    agent.beforeToolCall = async (context, signal) => {
      this.#index = callsOf(context.assistantMessage).indexOf(context.toolCall);
      return beforeToolCall?.(context, signal);
    };
    agent.finishTurn = async (turn, signal) => {
      const decision = await finishTurn?.(turn, signal);
      return turn.toolResults.length > 0 && this.#naturalEnding() ? { action: "end" } : (decision ?? undefined);
    };
    session.subscribe((event) => {
      // A halt can land while Pi is still preparing the run, when there is nothing to abort yet.
      if (event.type === "agent_start" && this.#halted) agent.abort();
      if (event.type === "compaction_start") checkpoint?.().catch((error: unknown) => this.halt(error));
      if (event.type === "message_update" && event.assistantMessageEvent.type === "text_delta") {
        onText?.(contentText(event.assistantMessageEvent.partial.content, ""));
      }
      if (event.type === "message_end" && event.message.role === "assistant") last = event.message;
    });
    return () => last;
  }

  async #call(index: number): Promise<ToolOutcome & { key: string }> {
    const { misfit, ...request } = requestAt(this.#job.transcript.batch(), index, this.#job.tools);
    const { key } = request;
    if (this.#ended) return { ...NOT_RUN, key };
    if (misfit) return { text: misfit, failed: true, key };
    try {
      await this.#job.checkpoint?.();
      const outcome = await this.#job.callTool(request);
      if (outcome.fleeting) this.#fleeting.set(key, outcome.fleeting);
      this.#ended = outcome.ends === true;
      return { ...outcome, key };
    } catch (error) {
      this.halt(error);
      throw error;
    }
  }

  #naturalEnding(): Ending | undefined {
    const answers = this.#job.transcript.answers();
    const last = answers.at(-1)?.message;
    if (this.#ended) return { kind: "ended by tool" };
    if (last && callsOf(last).length === 0) return { kind: "answered", truncated: last.stopReason === "length" };
    return answers.length >= this.#job.maxRounds ? { kind: "too many rounds" } : undefined;
  }

  #failure(last: AssistantMessage | undefined): Ending {
    const reason = this.#halted?.reason;
    if (reason instanceof ModelSilent) return { kind: "failed", error: reason.message, outage: true };
    if (this.#halted) throw reason;
    const error = (last && !isComplete(last) && last.errorMessage) || "the conversation does not fit the model";
    const outage = last !== undefined && (isRetryableAssistantError(last) || OUT_OF_QUOTA.test(error));
    const rejected = !outage && (!last || isComplete(last) || isContextOverflow(last) || BAD_REQUEST.test(error));
    return { kind: "failed", error, outage, rejected };
  }
}
