import { type AssistantMessage, contentText, type ToolCall } from "@earendil-works/pi-ai";
import { type SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import type { Batch } from "./batch.ts";
import { callsOf, isComplete, keyOf, resultOf } from "./context.ts";
import type { ToolOutcome } from "./tools.ts";

/** A Pi session entry as the database keeps it. */
export interface StoredEntry {
  id: string;
  json: string;
  /** On a compaction: the oldest entry that the model still sees. */
  keepsFrom?: string;
}

/** A stand-in is left, so that the agent does not take a call that was made for one that was not. */
const REMOVED = {
  user: "[A message was removed here after a request failed, with the results of any calls that it approved.]",
  toolResult: "[The result was removed here after a request failed. Check what the call did before you repeat it.]",
};

/** A Pi session's entries, in memory, and which of them the database has yet to get. */
export class Transcript {
  /** For src/pi only. */
  readonly manager: SessionManager;
  /** Entries before this index belong to earlier turns. */
  readonly #turnStart: number;
  #saved: number;

  /** `id` goes to providers as the key of their prompt cache. */
  constructor(id: string, earlier: string[] = [], ofThisTurn: string[] = []) {
    const entries: SessionEntry[] = [...earlier, ...ofThisTurn].map((json) => JSON.parse(json));
    // A transcript never branches. Linking it afresh means that a lost row cannot hide all that came before it.
    for (const [index, entry] of entries.entries()) entry.parentId = entries[index - 1]?.id ?? null;
    this.manager = SessionManager.inMemory("/", { id }, entries);
    this.#turnStart = earlier.length;
    this.#saved = entries.length;
  }

  /** Whether this turn's opening message is in the transcript already. */
  get opened(): boolean {
    return this.#ofThisTurn().some((entry) => entry.type === "message" && entry.message.role === "user");
  }

  unsaved(): StoredEntry[] {
    return this.manager
      .getEntries()
      .slice(this.#saved)
      .map((entry) => ({
        id: entry.id,
        json: JSON.stringify(entry),
        keepsFrom: entry.type === "compaction" ? entry.firstKeptEntryId : undefined,
      }));
  }

  markSaved(count: number): void {
    this.#saved += count;
  }

  /** What the agent has said in this turn, one text for each finished request. */
  texts(): string[] {
    return this.answers().map(({ message }) => contentText(message.content, ""));
  }

  /** The answers of this turn that were completed and not withdrawn for a retry. */
  answers(): { id: string; message: AssistantMessage }[] {
    const entries = this.#ofThisTurn();
    const withdrawn = entries.flatMap((entry) =>
      entry.type === "context_edit" && entry.replacement === null ? [entry.targetId] : [],
    );
    return entries.flatMap((entry) =>
      entry.type === "message" &&
      entry.message.role === "assistant" &&
      isComplete(entry.message) &&
      !withdrawn.includes(entry.id)
        ? [{ id: entry.id, message: entry.message }]
        : [],
    );
  }

  /** The calls of the turn's newest answer, and the results so far: the key of each, or none if Pi gave it. */
  batch(): Batch & { results: (string | undefined)[] } {
    const answer = this.answers().at(-1);
    if (!answer) return { answer: "", calls: [], results: [] };
    const entries = this.#ofThisTurn();
    const since = entries.slice(entries.findIndex(({ id }) => id === answer.id));
    const results = since.flatMap((entry) =>
      entry.type === "message" && entry.message.role === "toolResult" ? [keyOf(entry.message)] : [],
    );
    return { answer: answer.id, calls: callsOf(answer.message), results };
  }

  addResult(call: ToolCall, key: string, outcome: ToolOutcome): void {
    this.manager.appendMessage({ ...resultOf(call, outcome.text, outcome.failed === true), details: { key } });
  }

  /** Tells the model something with its next request. */
  addNote(text: string): void {
    this.manager.appendCustomMessageEntry("note", text, false);
  }

  /** An image that a provider rejects would fail every later request. Returns whether there was one. */
  dropImages(scope: "this turn" | "all"): boolean {
    const recent = new Set(this.#ofThisTurn().map(({ id }) => id));
    let dropped = false;
    for (const { sourceEntry, messages } of this.manager.buildSessionProjection().entries) {
      const [message] = messages;
      if (message?.role !== "user" || typeof message.content === "string") continue;
      if (scope === "this turn" && !recent.has(sourceEntry.id)) continue;
      if (!message.content.some((part) => part.type === "image")) continue;
      const content = `${contentText(message.content, "\n")}\n[An image was removed here after a request failed.]`;
      this.manager.appendContextEdit(sourceEntry.id, { content });
      dropped = true;
    }
    return dropped;
  }

  /** Blanks the messages and results of earlier turns that the model never answered. Returns whether there were any. */
  withdrawUnanswered(): boolean {
    const recent = new Set(this.#ofThisTurn().map(({ id }) => id));
    const { entries } = this.manager.buildSessionProjection();
    const lastAnswer = entries.findLastIndex(
      ({ messages: [message] }) => message?.role === "assistant" && isComplete(message),
    );
    let withdrawn = false;
    for (const { sourceEntry, messages } of entries.slice(lastAnswer + 1)) {
      const [message] = messages;
      if ((message?.role !== "user" && message?.role !== "toolResult") || recent.has(sourceEntry.id)) continue;
      if (message.role === "toolResult" && !this.#failedAfter(sourceEntry.id)) continue;
      const text = REMOVED[message.role];
      if (contentText(message.content, "") === text) continue;
      this.manager.appendContextEdit(sourceEntry.id, { content: [{ type: "text", text }] });
      withdrawn = true;
    }
    return withdrawn;
  }

  /** Whether a result's own turn sent it and got an error back. One that ended its turn, such as a hold's, was not sent. */
  #failedAfter(result: string): boolean {
    const entries = this.manager.getEntries();
    const next = entries
      .slice(entries.findIndex(({ id }) => id === result))
      .flatMap((entry) => (entry.type === "message" ? [entry.message] : []))
      .find(({ role }) => role === "user" || role === "assistant");
    return next?.role === "assistant" && next.stopReason === "error";
  }

  #ofThisTurn(): SessionEntry[] {
    return this.manager.getEntries().slice(this.#turnStart);
  }
}
