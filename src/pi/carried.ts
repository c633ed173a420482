// What outlasts a compaction whatever its summary says: the request in hand, and the reminders that results have left.
import { contentText } from "@earendil-works/pi-ai";
import { abridge } from "../lib/text/words.ts";
import type { Visible } from "./messages.ts";
import { detailsOf, noteOf } from "./messages.ts";
import { tokensIn } from "./window.ts";

/** It is stored with the compaction, for the next one to carry on. */
export interface Carried {
  /** The message that began the work, and those that have steered or continued it. */
  request: string[];
  reminders: string[];
}

const MOST_REMINDERS = 12;
/** With fewer tokens than this, too little is left of a message to be of use. */
const SHORTEST_MESSAGE = 30;
const THE_REQUEST = "The request that was in hand when that summary was written, word for word:";

/** Of the entries before `cut`. The request may take `room` tokens. */
export function carriedOver(visible: Visible[], cut: number, room: number): Carried {
  let request: string[] = [];
  const reminders = new Set<string>();
  for (const [index, { entry, message }] of visible.entries()) {
    if (entry.type === "compaction" && message && index < cut) {
      const earlier = entry.details as Partial<Carried> | undefined;
      request = [...(earlier?.request ?? [])];
      for (const reminder of earlier?.reminders ?? []) reminders.add(reminder);
    }
    if (entry.type !== "message") continue;
    if (message?.role === "user") {
      if (!("steers" in entry.message || "continues" in entry.message)) request = [];
      if (index < cut) request.push(contentText(message.content, "\n"));
    }
    const reminder = entry.message.role === "toolResult" && detailsOf(entry.message).reminder;
    if (!reminder) continue;
    reminders.delete(reminder);
    if (index < cut) reminders.add(reminder);
  }
  return { request: fitted(request, room), reminders: [...reminders].slice(-MOST_REMINDERS) };
}

export function withCarried(summary: string, { request, reminders }: Carried): string {
  const parts = [
    summary,
    request.length > 0 && [noteOf(THE_REQUEST), ...request].join("\n"),
    reminders.length > 0 && noteOf(reminders.join("\n")),
  ];
  return parts.filter(Boolean).join("\n\n");
}

/** The first message has the first claim, and then the latest. Each leaves up to half of the room to the others. */
function fitted(messages: string[], room: number): string[] {
  const kept = [...messages];
  const [first, ...later] = messages.entries();
  let wanted = messages.reduce((sum, text) => sum + tokensIn(text), 0);
  let left = room;
  for (const [index, text] of first ? [first, ...later.reverse()] : []) {
    const tokens = tokensIn(text);
    wanted -= tokens;
    const share = Math.min(tokens, Math.max(left / 2, left - wanted));
    if (share < tokens)
      kept[index] = share < SHORTEST_MESSAGE ? "" : abridge(text, Math.floor((text.length * share) / tokens));
    left -= share;
  }
  return kept.filter(Boolean);
}
