import { type Api, getPromptCacheTtlMs, type Model } from "@earendil-works/pi-ai";
import type { Level } from "../lib/levels.ts";
import { refOf } from "../lib/model-ref.ts";
import { count } from "../lib/text/words.ts";
import { MINUTE } from "../lib/time.ts";
import { type ModelInput, promptTokensOf, type Rewrite } from "./context.ts";
import { type Answer, isComplete } from "./messages.ts";
import type { Transcript } from "./transcript.ts";

export type Retention = "long" | "short";

/** What a provider should still have in its cache from a conversation's last request. */
export interface WarmCache {
  model: string;
  level: Level;
  /** What it would cost to lose it. */
  missUsd: number;
  /** What reading it costs less than sending it as plain input. */
  savesUsd: number;
}

/** Where the catalogue does not say. */
const USUAL_LIFETIME = 5 * MINUTE;
const OPENAI_LIFETIME = 30 * MINUTE;
const LARGE_MISS = 5000;

const REWRITES: Record<Rewrite, string> = {
  compaction: "the conversation was compacted",
  instructions: "the prompt or the tools changed",
  edit: "an earlier message was shortened or removed",
  reader: "another person spoke, or a memory was removed, so private text had to be left out",
};

/** Asking for long retention adds fields that a server may refuse, so it is done only where it is known to exist. */
export function retentionFor({ provider, id, api, promptCache, compat }: Model<Api>, wanted: Retention): Retention {
  const marksBlocks =
    ["anthropic-messages", "bedrock-converse-stream"].includes(api) || "cacheControlFormat" in (compat ?? {});
  const isRecentGpt = provider === "openai" && /^gpt-(4\.1$|[5-9])/.test(id);
  return marksBlocks || isRecentGpt || promptCache?.long !== undefined ? wanted : "short";
}

export function lifetimeOf(model: Model<Api>, wanted: Retention): number {
  const usual = model.provider.startsWith("openai") ? OPENAI_LIFETIME : USUAL_LIFETIME;
  return getPromptCacheTtlMs(model, { cacheRetention: retentionFor(model, wanted) }) ?? usual;
}

export function warmCacheOf(
  transcript: Transcript,
  find: (ref: string) => Model<Api> | undefined,
  retention: Retention,
): WarmCache | undefined {
  const last = transcript.entries.findLast(
    (entry) => entry.type === "compaction" || (entry.type === "message" && isAnswer(entry.message)),
  );
  if (last?.type !== "message" || !isAnswer(last.message)) return undefined;
  const { provider, model: id, thinkingLevel: level, timestamp } = last.message;
  const ref = refOf({ provider, id });
  const model = find(ref);
  if (!model || !level || Date.now() - timestamp >= lifetimeOf(model, retention)) return undefined;
  const { input, cacheRead, cacheWrite } = model.cost;
  // Anthropic charges twice the input price to keep a prompt for an hour.
  const write =
    retention === "long" && cacheWrite > 0 && model.promptCache?.long ? 2 * input : Math.max(input, cacheWrite);
  // A model without a price for cached input has no cache to lose.
  const millions = cacheRead > 0 ? promptTokensOf(last.message) / 1e6 : 0;
  return { model: ref, level, missUsd: millions * (write - cacheRead), savesUsd: millions * (input - cacheRead) };
}

/** Why a request read much less from the cache than the one before it had sent, if it did. */
export function causeOfMiss(previous: ModelInput["previous"], answer: Answer, lifetime: number): string | undefined {
  if (!previous) return undefined;
  const { answer: before, rewrite } = previous;
  const missed = Math.min(promptTokensOf(before), promptTokensOf(answer)) - answer.usage.cacheRead;
  const caches = [before, answer].some(({ usage }) => usage.cacheRead + usage.cacheWrite > 0);
  if (!caches || missed < LARGE_MISS) return undefined;
  const causes = [
    (before.provider !== answer.provider || before.model !== answer.model) && "the model changed",
    answer.timestamp - before.timestamp > lifetime && `the cache had expired, after ${lifetime / MINUTE} minutes`,
    rewrite && REWRITES[rewrite],
    before.thinkingLevel !== answer.thinkingLevel && "the level changed",
  ];
  const cause = causes.find(Boolean) || "the provider had dropped them, though the request began as before";
  return `${count(missed, "token")} were not read from the cache: ${cause}`;
}

function isAnswer(message: { role: string }): message is Answer {
  return message.role === "assistant" && isComplete(message as Answer);
}
