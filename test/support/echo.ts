import type { Channel, ModelRequest } from "../../src/testing/index.ts";
import type { Stage } from "./stage.ts";

const MARKER = /\bm\d+\b/g;

/** An agent that repeats each marker (m1, m2, ...) that it has not answered yet. */
export function echo({ text }: ModelRequest): string {
  return `heard ${text.match(MARKER)?.join(" ") ?? "nothing"}.`;
}

export function markers(from: number, to: number): string[] {
  return Array.from({ length: to - from + 1 }, (_, index) => `m${from + index}`);
}

/** The markers that have been answered in a channel, in the order that they were posted. */
export function answered(stage: Stage, channel: Channel = stage.entry): string[] {
  const replies = stage.posts(channel).filter(({ content }) => content.startsWith("heard "));
  return replies.flatMap(({ content }) => content.match(MARKER) ?? []);
}

/** Matches the webhook request that posts a text. */
export function sendOf(text: string) {
  return ({ line, body }: { line: string; body: unknown }) =>
    line.startsWith("POST /webhooks/") && JSON.stringify(body).includes(text);
}
