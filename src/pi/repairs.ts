import { isOwnSchema } from "../lib/json-schema.ts";
import { removeImages, withdrawUnanswered } from "./edits.ts";
import type { Cause, Failure } from "./failure.ts";
import type { Reply } from "./request.ts";
import type { Repair } from "./run-options.ts";
import type { ToolSpec } from "./tools.ts";
import type { Transcript } from "./transcript.ts";

/** What a repair needs of the dialogue that has failed. */
export interface Failing {
  transcript: Transcript;
  hasFallback?: boolean;
  /** Sends the transcript as it stands, once. */
  send(): Promise<Reply>;
  /** Each returns whether it changed anything. */
  shortenRetention(): boolean;
  dropThinking(): boolean;
  /** Declares the tools anew, and in their simplest form those that `isRefused` picks. */
  redeclare(isRefused?: (tool: ToolSpec) => boolean): boolean;
  /** Of the visible entries before `cut`. */
  summarise(cut: number): Promise<string | Failure>;
}

/** The request itself may be at fault. */
const OBJECTIONS: Cause[] = ["bad request", "forbidden", "not found", "overflow", "too large"];
/** The same request gets the same error, so a repair that ends one of these was needed. */
const CERTAIN: Cause[] = ["bad request", "overflow", "too large"];
const STALE_THINKING = /signature|thinking.{0,20}block|encrypted.content|reasoning.{0,20}item|item.{0,60}reasoning/i;
const REFUSED_SCHEMA = /schema|function_?declarations|\btools[.[]\d|grammar/i;
const HISTORY_REMOVED = "The earlier conversation was removed here, because the provider no longer accepted it.";

/**
 * Takes out more and more until the provider answers. If it never does, or would have answered anyway, the
 * conversation stays as it was.
 */
export async function repair(failing: Failing, failed: Failure): Promise<{ reply: Reply; made: Repair[] } | undefined> {
  const { transcript, send } = failing;
  const before = transcript.length;
  const made = new Set<Repair>();
  let isKept = false;
  try {
    for (const { apply, kind } of repairsFor(failing, failed)) {
      const beforeThis = transcript.length;
      if (!apply()) continue;
      if (kind) made.add(kind);
      const reply = await send();
      if (reply.failure?.cause === failed.cause) continue;
      if (reply.failure) return undefined;

      if (kind === "history" || !CERTAIN.includes(failed.cause)) {
        const redo = transcript.rollBack(before);
        const unrepaired = await send();
        isKept = !unrepaired.failure;
        if (isKept) return { reply: unrepaired, made: [] };
        redo();
      }
      const better = kind === "history" ? await withSummary(failing, beforeThis) : undefined;
      isKept = true;
      return { reply: better ?? reply, made: [...made] };
    }
    return undefined;
  } finally {
    if (!isKept && transcript.length > before) transcript.rollBack(before);
  }
}

/** Least harmful first. */
function* repairsFor(failing: Failing, { cause, error }: Failure): Generator<{ apply(): boolean; kind?: Repair }> {
  const { transcript, hasFallback } = failing;
  const objects = OBJECTIONS.includes(cause);
  // These point to the conversation only when they fail one turn after another.
  const recurs = cause === "refusal" || cause === "empty" || (cause === "server error" && !hasFallback);
  if (!objects && !(recurs && transcript.followsFailure)) return;
  if (/prompt_cache_retention|cache_control.*ttl/.test(error)) yield { apply: failing.shortenRetention };
  if (objects && STALE_THINKING.test(error)) yield { apply: failing.dropThinking };
  if (cause === "bad request" && REFUSED_SCHEMA.test(error)) {
    // The transcript may still hold a declaration that has since been replaced.
    yield { apply: () => failing.redeclare() };
    yield { apply: () => failing.redeclare(({ name }) => error.split(/[^\w-]+/).includes(name)) };
    yield { apply: () => failing.redeclare(({ schema }) => !isOwnSchema(schema)) };
  }
  yield { apply: () => withdrawUnanswered(transcript) };
  if (cause !== "refusal") {
    yield { apply: () => removeImages(transcript, "this turn"), kind: "images" };
    yield { apply: () => removeImages(transcript, "all"), kind: "images" };
  }
  if (transcript.followsFailure) yield { apply: () => replaceHistory(transcript, HISTORY_REMOVED), kind: "history" };
}

/** The history is at fault, but a summary of it may pass. */
async function withSummary(
  { transcript, summarise, send }: Failing,
  beforeRemoval: number,
): Promise<Reply | undefined> {
  const redo = transcript.rollBack(beforeRemoval);
  const summary = await summarise(startOfTurn(transcript));
  const reply = typeof summary === "string" && replaceHistory(transcript, summary) ? await send() : undefined;
  if (reply && !reply.failure) return reply;
  redo();
  return undefined;
}

function replaceHistory(transcript: Transcript, text: string): boolean {
  const cut = startOfTurn(transcript);
  const earlier = transcript.visible().slice(0, cut);
  const wasAnswered = earlier.some(
    ({ entry, message }) =>
      entry.type === "compaction" || (message?.role === "assistant" && message.content.length > 0),
  );
  if (wasAnswered) transcript.replaceBefore(cut, text);
  return wasAnswered;
}

function startOfTurn(transcript: Transcript): number {
  return Math.max(
    0,
    transcript.visible().findIndex(({ ofThisTurn }) => ofThisTurn),
  );
}
