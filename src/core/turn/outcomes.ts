// How a turn's end is put to people.
import { explain, Problem } from "../../lib/problem.ts";
import { code, plain } from "../../lib/text/fence.ts";
import { brief, small } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { type Cause, type Failure, isOutage } from "../../pi/failure.ts";
import type { Ending, Repair } from "../../pi/run-options.ts";
import type { Basics } from "../core.ts";
import type { Outcome, Turn } from "../records/turn.ts";
import { OverBudget } from "../usage/budget.ts";

const OUT_OF_ROOM = small("The model ran out of room here. Ask it to go on.");

const REPAIRS: Record<Repair, string> = {
  images: small("Images were taken out of the conversation, because the provider would not answer with them."),
  history: small("The earlier conversation was shortened, because the model would not go on with all of it."),
  "long message": small("That was too long for the model's window, so it read only the start and the end."),
};

const TRY_AGAIN = "Write again, or choose another model with /model.";
const CHECK_LOGIN = "Check the provider's login with `roundtable doctor`.";

const FIXES: Record<Cause, string> = {
  unreachable: "Check that the provider is up and can be reached, then write again, or set fallbackModels.",
  silent: TRY_AGAIN,
  "rate limit": "Wait a minute and write again, or set fallbackModels.",
  quota: "Top up the account or wait until its quota is renewed, or choose another model with /model.",
  "server error": TRY_AGAIN,
  login: CHECK_LOGIN,
  forbidden: CHECK_LOGIN,
  "not found": "Check the model's id with `roundtable models`.",
  overflow: "Use /roundtable compact or /roundtable new, or send less at once.",
  "too large": "Send fewer or smaller files, or use /roundtable new.",
  refusal: "The message was taken out of the conversation. Put it another way, or write about something else.",
  "bad request": TRY_AGAIN,
  empty: TRY_AGAIN,
  "only thinking": "Lower its level with /effort, or give the model a larger window.",
  "call as text":
    "Nothing was run. Turn on tool calling in its server (--jinja in llama.cpp), or choose a model that can call tools.",
  "malformed call": `Its tool call was not valid, and was not run. ${TRY_AGAIN}`,
};

/** The reason with which a turn's signal aborts when a person or a time limit ends it. Any other reason leaves it to be resumed. */
export class Stopped extends Error {}

export function outcomeOf(
  { config, secrets }: Basics,
  ending: Ending,
  { model, answer, repairs }: { model: string; answer: string; repairs: Set<Repair> },
): Outcome {
  const withRepairs = (notice?: string): string | undefined =>
    [notice, ...[...repairs].map((repair) => REPAIRS[repair])].filter(Boolean).join("\n") || undefined;
  switch (ending.kind) {
    case "ended by tool":
      return { kind: "waiting", answer, notice: withRepairs() };
    case "too many rounds":
      return { kind: "failed", answer, notice: withRepairs(tooManyRounds(config.limits.toolRounds)), unfinished: true };
    case "stuck":
      return { kind: "failed", answer, notice: withRepairs(stuck(ending)) };
    case "failed": {
      const notice = withRepairs(describeFailure(model, { ...ending, error: secrets.redact(ending.error) }));
      const waitsFor = isOutage(ending) ? "provider" : undefined;
      return { kind: "failed", answer, notice, waitsFor, withdrawn: ending.cause === "refusal" || undefined };
    }
    case "answered":
      return { kind: "answered", answer, notice: withRepairs(ending.truncated ? OUT_OF_ROOM : undefined) };
  }
}

export function outcomeOfError(
  { log, secrets }: Basics,
  { signal, conversation }: Turn,
  error: unknown,
  answer: string,
): Outcome {
  if (signal.reason instanceof Stopped) return { kind: "stopped", answer, notice: signal.reason.message };
  const waitsFor = error instanceof OverBudget ? error.call : undefined;
  if (error instanceof Problem) return { kind: "failed", answer, notice: `⚠️ ${explain(error)}`, waitsFor };
  log.error({ err: error, conversation: conversation.id }, "a turn failed");
  const [cause = ""] = secrets.redact(explain(error)).split("\n");
  return {
    kind: "failed",
    answer,
    notice: `⚠️ This turn failed: ${plain(cause)}\nWrite again. The bot's log has the details.`,
  };
}

function tooManyRounds(limit: number): string {
  return `⚠️ Stopped after ${limit} tool rounds, the limit of one turn (limits.toolRounds).`;
}

function stuck({ tool, times }: { tool: string; times: number }): string {
  return `⚠️ Stopped, because the agent repeated the same ${code(brief(tool, 80))} call ${times} times with the same result.\nTell it what to try instead, or choose another model with /model.`;
}

/** A provider's error, in its own words, and what to do about it. */
function describeFailure(model: string, { cause, error, retryAfterMs }: Failure): string {
  const what = cause === "refusal" ? "declined to answer" : "did not answer";
  const fix = retryAfterMs
    ? `It asks for a wait of ${inSeconds(retryAfterMs)}. Write again after that, or set fallbackModels.`
    : FIXES[cause];
  return `⚠️ ${plain(model)} ${what}: ${plain(brief(error, 400))}\n${fix}`;
}

export function describeWait(model: string, { cause }: Failure, ms: number): string {
  const trouble = cause === "rate limit" ? "is at its rate limit" : "did not answer";
  return `${plain(model)} ${trouble}. Trying again in ${inSeconds(ms)}.`;
}

function inSeconds(ms: number): string {
  const seconds = Math.ceil(ms / SECOND);
  return seconds > 120 ? `${Math.ceil(seconds / 60)} minutes` : `${seconds} s`;
}

/** For `catch`: a wait that Stop has cut short is no failure. The turn goes on, to end as stopped. */
export function unlessStopped(error: unknown): undefined {
  if (!(error instanceof Stopped)) throw error;
  return undefined;
}
