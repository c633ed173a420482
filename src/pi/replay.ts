import { contentText } from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type Answer, callsOf, detailsOf, type ResultDetails } from "./messages.ts";
import { privateCallsOf } from "./private-calls.ts";
import { unwrapped } from "./tool-search.ts";

export interface PastCall {
  id: string;
  name: string;
  args: unknown;
  /** Whose private text the model could see as it made the call. */
  reader?: string;
  /** Only that reader may see it. */
  private: boolean;
  /** Missing while it runs. */
  result?: string;
  failed?: boolean;
  details?: ResultDetails;
}

/** What a model read and called in some stored entries. Its thinking is left out, since that may repeat private text. */
export function replay(stored: string[]): { read: string[]; calls: PastCall[] } {
  const read: string[] = [];
  const calls: PastCall[] = [];
  for (const entry of stored.map((json): SessionEntry => JSON.parse(json))) {
    if (entry.type !== "message") continue;
    const { message } = entry;
    if (message.role === "user") read.push(contentText(message.content, "\n"));
    if (message.role === "assistant") {
      const { reader }: Answer = message;
      for (const [place, { id, name, arguments: args }] of callsOf(message)
        .map((call) => unwrapped(call))
        .entries()) {
        calls.push({ id, name, args, reader, private: privateCallsOf(message).includes(place) });
      }
    }
    if (message.role !== "toolResult") continue;
    const call = calls.findLast(({ id, result }) => id === message.toolCallId && result === undefined);
    const result = contentText(message.content, "\n");
    if (call) Object.assign(call, { result, failed: message.isError, details: detailsOf(message) });
  }
  return { read, calls };
}
