import { plain } from "../../lib/text/fence.ts";
import { brief, small } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import type { Cause, Failure } from "../../pi/failure.ts";
import type { Repair } from "../../pi/job.ts";

export const OUT_OF_ROOM = small("The model ran out of room here. Ask it to go on.");

export const REPAIRS: Record<Repair, string> = {
  images: small("Images were taken out of the conversation, because the provider would not answer with them."),
  history: small("The earlier conversation was summarised or taken out, because the provider no longer accepted it."),
  "long message": small("That was too long for the model's window, so it read only the start and the end."),
};

const TRY_AGAIN = "Write again, or choose another model with /model.";
const CHECK_LOGIN = "Check the provider's login with `roundtable doctor`.";

const FIXES: Record<Cause, string> = {
  unreachable: "Check that the provider is up and can be reached, then write again, or set fallbackModels.",
  silent: TRY_AGAIN,
  "rate limit": "Wait a minute and write again, or set fallbackModels.",
  quota: "Top up the account, or choose another model with /model.",
  "server error": TRY_AGAIN,
  login: CHECK_LOGIN,
  forbidden: CHECK_LOGIN,
  "not found": "Check the model's id with `roundtable models`.",
  overflow: "Use /roundtable compact or /roundtable new, or send less at once.",
  refusal: "The message was taken out of the conversation. Put it another way, or write about something else.",
  "bad request": TRY_AGAIN,
  empty: TRY_AGAIN,
  "only thinking": "Lower its level with /effort, or give the model a larger window.",
  "call as text":
    "Nothing was run. Turn on tool calling in its server (--jinja in llama.cpp), or choose a model that can call tools.",
};

export function tooManyRounds(limit: number): string {
  return `⚠️ Stopped after ${limit} tool rounds, the limit of one turn. Write again to carry on, or raise limits.toolRounds.`;
}

/** A provider's error, in its own words, and what to do about it. */
export function describeFailure(model: string, { cause, error, retryAfterMs }: Failure): string {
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
