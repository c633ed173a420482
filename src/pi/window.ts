import type { Api, Model } from "@earendil-works/pi-ai";
import { contentText, type Message } from "@earendil-works/pi-ai";

/** Below this, the full list of tools leaves too little for the conversation. */
export const SMALL_WINDOW = 32_000;

const LONGEST_RESULT = 60_000;
export const SHORTEST_RESULT = 1000;
const TOKENS_PER_IMAGE = 1500;

/** The characters that one tool result or attached file may take, when `sharers` of them arrive together. */
export function roomIn(window: number, sharers = 1): number {
  return Math.max(SHORTEST_RESULT, Math.min(LONGEST_RESULT, Math.floor((1.5 * window) / Math.max(2, sharers))));
}

/** The most tokens to ask for. Some servers refuse a request whose prompt and answer together could pass the window. */
export function roomToAnswer(window: number, promptTokens: number): number {
  // OpenRouter counts up to 15% more than the provider does. A nearly full window cannot spare that.
  const safe = window - Math.ceil(promptTokens * 1.15) - 256;
  return Math.max(256, safe > window / 4 ? safe : Math.min(Math.floor(window / 4), window - promptTokens - 256));
}

/** The model as a request gets it: with room for an answer of `maxTokens`. */
export function limitedTo(model: Model<Api>, maxTokens: number): Model<Api> {
  // With a window, Pi would keep 4,096 tokens of it free, which is half of a small one.
  return { ...model, contextWindow: 0, maxTokens: Math.min(model.maxTokens, maxTokens) };
}

/** Errs on the high side. Many tokenizers give each digit and each Chinese character a token. */
export function tokensIn(text: string): number {
  let tokens = 0;
  for (let index = 0; index < text.length; index++) tokens += weightOf(text.charCodeAt(index));
  return Math.ceil(tokens);
}

function weightOf(code: number): number {
  if (code >= 0x2e80 || (code >= 0x30 && code <= 0x39)) return 1;
  const isLetter = (code | 0x20) >= 0x61 && (code | 0x20) <= 0x7a;
  return isLetter || code === 0x20 ? 0.25 : 0.5;
}

export function tokensOf(messages: Message[], count = tokensIn): number {
  let tokens = 0;
  for (const message of messages) {
    if (message.role === "system") {
      tokens += count(JSON.stringify([message.sections, message.toolsAdded]));
      continue;
    }
    tokens += count(contentText(message.content, ""));
    for (const part of typeof message.content === "string" ? [] : message.content) {
      if (part.type === "image") tokens += TOKENS_PER_IMAGE;
      if (part.type === "thinking") tokens += count(part.thinking);
      if (part.type === "toolCall") tokens += count(part.name + JSON.stringify(part.arguments));
    }
  }
  return tokens;
}

/** A quick estimate that real text seldom falls below. */
export function fewestTokensOf(messages: Message[]): number {
  return tokensOf(messages, (text) => Math.floor(text.length / 5));
}
