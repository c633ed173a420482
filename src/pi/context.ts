// What one request shows of a transcript. Each reader sees the shared conversation and their own private text, so
// every reader's view only grows, and stays in the provider's cache, whoever else speaks.
import type { Api, AssistantMessage, Message, Model, Tool } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { messageOf, recordIn } from "./instructions.ts";
import {
  type Answer,
  detailsOf,
  imagesOf,
  isComplete,
  partsOf,
  type StoredImage,
  textPart,
  type Visible,
  wellFormed,
} from "./messages.ts";
import { privateCallsOf, withoutPrivateCalls } from "./private-calls.ts";
import type { Transcript } from "./transcript.ts";
import { fewestTokensOf, tokensOf } from "./window.ts";

export type Rewrite = "compaction" | "instructions" | "edit" | "reader";

export interface ModelInput {
  messages: Message[];
  tokens: number;
  /** The latest answer whose request began as this one does, counted from the end: 1 is the last. */
  cachedUpTo?: number;
  /** The latest answer, and what has changed before it since it was given, if anything has. */
  previous?: { answer: Answer; rewrite?: Rewrite };
}

interface PrivateText {
  reader: string;
  text: string;
}

const PRIVATE = "private";
const NO_TOKENS = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
export const NO_ANSWER: AssistantMessage = {
  role: "assistant",
  content: [textPart("(That turn ended before I could answer.)")],
  ...{ api: "", provider: "", model: "", stopReason: "stop", timestamp: 0 },
  usage: { ...NO_TOKENS, totalTokens: 0, cost: { ...NO_TOKENS, total: 0 } },
};

/** Adds those of the texts that the reader's view lacks. */
export function addPrivateTexts(transcript: Transcript, reader: string, texts: string[]): void {
  const known = transcript.visible().flatMap((each) => privateTextOf(each) ?? []);
  for (const text of texts) {
    if (known.some((each) => each.reader === reader && each.text === text)) continue;
    transcript.manager.appendCustomEntry(PRIVATE, { reader, text });
  }
}

/** Call `instruct` first. */
export function contextOf(transcript: Transcript, model: Model<Api>, tools: Tool[], reader = ""): ModelInput {
  const visible = withoutPrivateCalls(transcript.visible(), reader);
  const rewrites = rewritesBefore(transcript.entries);
  const start = visible.findLastIndex(({ entry }) => recordIn(entry)?.head);
  const readersWithText = new Set<string | undefined>();
  const messages: Message[] = [];
  let previous: ModelInput["previous"];
  let counted = 0;
  let intact: Message | undefined;
  let isUnanswered = false;
  const seeable = (message: Message): Message => (model.input.includes("image") ? message : withoutImages(message));

  for (const [index, each] of visible.entries()) {
    const { entry, message } = each;
    if (entry.type === "message" && message && (message.role !== "assistant" || isComplete(message))) {
      // Run together with the next turn's, a message that failed would be carried out at that speaker's tier.
      if (isUnanswered && message.role === "user" && !("steers" in entry.message)) messages.push(NO_ANSWER);
      isUnanswered = message.role === "user";
    }
    const record = index >= start ? recordIn(entry) : undefined;
    const secret = privateTextOf(each);
    if (secret) readersWithText.add(secret.reader);
    if (record) {
      messages[record.head ? "unshift" : "push"](messageOf(record, model, tools));
    } else if (secret?.reader === reader) {
      const content = [textPart(secret.text), ...(message ? imagesOf(message) : [])];
      messages.push(
        seeable(message?.role === "toolResult" ? { ...message, content } : { role: "user", content, timestamp: 0 }),
      );
    } else if (message?.role === "assistant" && isComplete(message)) {
      const answer: Answer = message;
      if (privateCallsOf(answer).length > 0) readersWithText.add(answer.reader);
      const sawOtherText = answer.reader !== reader && [answer.reader, reader].some((one) => readersWithText.has(one));
      previous = { answer, rewrite: rewrites.get(entry) ?? (sawOtherText ? "reader" : undefined) };
      // Thinking is signed over what came before it, and may repeat private text. Pi leaves out another model's.
      counted = messages.push(previous.rewrite ? { ...answer, model: "" } : answer);
      if (!previous.rewrite) intact = answer;
    } else if (message) {
      messages.push(seeable(message));
    }
  }
  const last = previous && !previous.rewrite && previous.answer.model === model.id ? previous.answer : undefined;
  const reported = last && promptTokensOf(last) && promptTokensOf(last) + last.usage.output;
  // A server that has cut the prompt reports only what was left of it.
  const tokens = reported
    ? Math.max(reported + tokensOf(messages.slice(counted)), fewestTokensOf(messages))
    : tokensOf(messages);
  const formed = wellFormed(messages);
  const answers = formed.filter(({ role }) => role === "assistant").reverse();
  return { messages: formed, tokens, previous, cachedUpTo: (intact && answers.indexOf(intact) + 1) || undefined };
}

export function promptTokensOf({ usage }: Answer): number {
  return usage.input + usage.cacheRead + usage.cacheWrite;
}

function withoutImages(message: Message): Message {
  if ((message.role !== "user" && message.role !== "toolResult") || imagesOf(message).length === 0) return message;
  const unseen = ({ name }: StoredImage): string =>
    `[The image${name ? ` ${name}` : ""} is not shown: this model cannot see images.]`;
  return {
    ...message,
    content: partsOf(message.content).map((part) => (part.type === "image" ? textPart(unseen(part)) : part)),
  };
}

function privateTextOf({ entry, message }: Visible): PrivateText | undefined {
  if (entry.type === "custom") return entry.customType === PRIVATE ? (entry.data as PrivateText) : undefined;
  if (entry.type !== "message" || message?.role !== "toolResult") return undefined;
  // A result that was edited since is another object, and the edit stands for its private text too.
  return message === entry.message ? detailsOf(message).private : undefined;
}

/** For each entry: how the conversation up to it was changed after it was written, if it was. */
function rewritesBefore(entries: readonly SessionEntry[]): Map<SessionEntry, Rewrite> {
  const positions = new Map(entries.map(({ id }, index) => [id, index]));
  const rewrites = new Map<SessionEntry, Rewrite>();
  let earliest: { from: number; rewrite: Rewrite } | undefined;
  for (const [index, entry] of [...entries.entries()].reverse()) {
    if (earliest && earliest.from <= index) rewrites.set(entry, earliest.rewrite);
    if (entry.type === "compaction") earliest = { from: -2, rewrite: "compaction" };
    const from = entry.type === "context_edit" ? positions.get(entry.targetId) : recordIn(entry)?.head ? -1 : undefined;
    if (from === undefined || (earliest && earliest.from <= from)) continue;
    earliest = { from, rewrite: from < 0 ? "instructions" : "edit" };
  }
  return rewrites;
}
