import { plain } from "../text/fence.ts";
import { brief, small } from "../text/words.ts";

export const NO_WORDS = "⚠️ The model ended its turn without a word. Write again, or choose another model with /model.";
export const OUT_OF_ROOM = small("The model ran out of room here. Ask it to go on.");
export const IMAGES_DROPPED = small("Images were taken out of the conversation, in case they were the cause.");

export function tooManyRounds(limit: number): string {
  return `⚠️ Stopped after ${limit} tool rounds, the limit of one turn. Write again to carry on, or raise limits.toolRounds.`;
}

const FIXES: [RegExp, string][] = [
  [/\b40[13]\b|api.?key|unauthori|authenticat|oauth/i, "Check the provider's login with `roundtable doctor`."],
  [/quota|billing|credit|balance|usage.?limit|\b402\b/i, "Top up the account, or choose another model with /model."],
  [/\b429\b|rate.?limit/i, "Wait a minute and write again, or set fallbackModels."],
  [/context|too long|too large|does not fit/i, "Use /roundtable compact or /roundtable new, or send less at once."],
  [/\b404\b|not found|does not exist/i, "Check the model's id with `roundtable models`."],
  [/connect|fetch failed|network/i, "Check that the provider's address can be reached, then write again."],
];

/** A provider's error, in its own words, and what to do about it. */
export function describeFailure(model: string, error: string): string {
  const fix = FIXES.find(([sign]) => sign.test(error))?.[1] ?? "Write again, or choose another model with /model.";
  return `⚠️ ${plain(model)} did not answer: ${plain(brief(error, 400))}\n${fix}`;
}
