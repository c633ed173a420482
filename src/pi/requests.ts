import { readFile } from "node:fs/promises";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { type Message, retryDelayMs } from "@earendil-works/pi-ai";
import type { Config } from "../config/schema.ts";
import { MINUTE, SECOND } from "../lib/time.ts";
import type { Assignment } from "./assignment.ts";
import type { Account, ModelCalls, Reply, Request } from "./calls.ts";
import { type Failure, isPassing } from "./failure.ts";
import { imagesOf, partsOf, type StoredImage, textPart } from "./messages.ts";
import { isVirtual } from "./models.ts";

type Sending = Pick<Assignment, "signal" | "hasFallback" | "onWait" | "early">;

const RETRY = { enabled: true, maxRetries: 3, baseDelayMs: 2 * SECOND };
const LONGEST_ASKED_WAIT = MINUTE;
const DEFAULT_SILENCE = 5 * MINUTE;
/** With credit for fewer tokens than this, an account counts as empty. */
const SHORTEST_ANSWER = 2000;

/** Sends one assignment's requests, and repeats those that fail for a passing reason. */
export class Requests {
  readonly #config: Config;
  readonly #calls: ModelCalls;
  readonly #assignment: Sending;

  constructor(config: Config, calls: ModelCalls, assignment: Sending) {
    this.#config = config;
    this.#calls = calls;
    this.#assignment = assignment;
  }

  /** Throws when the assignment's signal aborts or the budget refuses the call. */
  async send(request: Request, account: Account, { retries = true } = {}): Promise<Reply> {
    const { signal, early, onWait } = this.#assignment;
    let failed: Request["failed"];
    for (let attempt = 1; ; attempt++) {
      const first = (await early?.claim(request, account)) ?? (await this.once({ ...request, failed }, account, signal));
      // OpenRouter wants credit for the longest answer that is allowed. Other calls may use some of it meanwhile.
      const affordable = Math.floor(0.9 * (first.failure?.affordable ?? 0));
      const reply =
        affordable < SHORTEST_ANSWER
          ? first
          : await this.once({ ...request, model: limitedTo(request.model, affordable) }, account, signal);
      const ms = reply.failure && retries ? this.#waitAfter(reply.failure, attempt) : undefined;
      if (!reply.failure || ms === undefined) return reply;
      failed = reply.message;
      request.onText?.("");
      onWait?.({ ms, failure: reply.failure });
      await sleep(ms, undefined, { signal }).catch(() => signal.throwIfAborted());
      onWait?.();
    }
  }

  async once(request: Request, account: Account, signal: AbortSignal): Promise<Reply> {
    const { dataDir, pi } = this.#config;
    const { timeoutMs = DEFAULT_SILENCE, maxRetries = 0, maxRetryDelayMs } = pi.retry?.provider ?? {};
    const options = { ...request.options, maxRetries, maxRetryDelayMs, thinkingBudgets: pi.thinkingBudgets };
    const messages = await withImageData(request.messages, dataDir);
    const send = (ready: Request): Promise<Reply> =>
      this.#calls.stream(ready, account, { signal, silenceMs: timeoutMs });
    const ready = { ...request, messages, options };
    if (!isVirtual(request.model)) return send(ready);
    return (await import("./virtual-models.ts")).sendRouted(this.#calls.models, ready, signal, send);
  }

  /** Undefined when the request is not to be repeated. */
  #waitAfter(failure: Failure, attempt: number): number | undefined {
    const { retry } = this.#config.pi;
    const policy = { ...RETRY, ...retry };
    if (!isPassing(failure) || !policy.enabled || attempt > policy.maxRetries) return undefined;
    const own = retryDelayMs(policy, attempt);
    const asked = failure.retryAfterMs ?? 0;
    if (asked <= own) return own;
    const longest = retry?.provider?.maxRetryDelayMs ?? LONGEST_ASKED_WAIT;
    return this.#assignment.hasFallback || (longest > 0 && asked > longest) ? undefined : asked;
  }
}

async function withImageData(messages: Message[], dataDir: string): Promise<Message[]> {
  const load = ({ path = "", name = "", mimeType }: StoredImage): Promise<StoredImage | ReturnType<typeof textPart>> =>
    readFile(join(dataDir, path), "base64").then(
      (data) => ({ type: "image", data, mimeType }),
      () => textPart(`[The image ${name} is no longer stored.]`),
    );
  const loaded = [...messages];
  for (const [index, message] of messages.entries()) {
    if ((message.role !== "user" && message.role !== "toolResult") || imagesOf(message).length === 0) continue;
    const parts = partsOf(message.content).map((part) => (part.type === "image" && !part.data ? load(part) : part));
    loaded[index] = { ...message, content: await Promise.all(parts) };
  }
  return loaded;
}
