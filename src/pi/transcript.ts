import { type AssistantMessage, contentText, type Message, type ToolCall } from "@earendil-works/pi-ai";
import { convertToLlm, type SessionEntry, SessionManager } from "@earendil-works/pi-coding-agent";
import { type Carried, carriedOver, withCarried } from "./carried.ts";
import {
  callsOf,
  detailsOf,
  isComplete,
  type ResultDetails,
  resultOf,
  type StoredImage,
  type Visible,
} from "./messages.ts";
import { withoutSilence } from "./reply-text.ts";
import { tokensOf } from "./window.ts";

/** A Pi session entry as the database keeps it. */
export interface StoredEntry {
  id: string;
  json: string;
  /** On a compaction: the oldest entry that the model still sees. */
  keepsFrom?: string;
}

/** Matches a stored compaction, in SQL's `like`. */
export const COMPACTION = '{"type":"compaction"%';

export function keptFrom(storedCompaction: string): string | undefined {
  return JSON.parse(storedCompaction).firstKeptEntryId ?? undefined;
}

/** What Pi would work out anew at each call. It holds until an entry is added. */
interface Views {
  length: number;
  entries: SessionEntry[];
  visible?: Visible[];
}

/** A Pi session's entries, in memory, and which of them the database has yet to get. */
export class Transcript {
  /** Goes to providers as the key of their prompt cache. */
  readonly id: string;
  /** For src/pi only. */
  manager: SessionManager;
  /** Entries before this index belong to earlier turns. */
  readonly #turnStart: number;
  #saved: number;
  #views: Views | undefined;

  constructor(id: string, earlier: string[] = [], ofThisTurn: string[] = []) {
    const entries: SessionEntry[] = [...earlier, ...ofThisTurn].map((json) => JSON.parse(json));
    // A transcript never branches. Linking it afresh means that a lost row cannot hide all that came before it.
    for (const [index, entry] of entries.entries()) entry.parentId = entries[index - 1]?.id ?? null;
    this.id = id;
    this.manager = SessionManager.inMemory("/", { id }, entries);
    this.#turnStart = earlier.length;
    this.#saved = entries.length;
  }

  get length(): number {
    return this.manager.getEntryCount();
  }

  /** For src/pi only. */
  get entries(): readonly SessionEntry[] {
    return this.#current.entries;
  }

  /** Whether this turn's opening message is in the transcript already. */
  get opened(): boolean {
    return this.ofThisTurn().some((entry) => entry.type === "message" && entry.message.role === "user");
  }

  /** Whether the request before this turn's was a turn's last, and failed. */
  get followsFailure(): boolean {
    const last = answersIn(this.entries.slice(0, this.#turnStart)).at(-1);
    return last?.message.stopReason === "error";
  }

  unsaved(): StoredEntry[] {
    return this.entries.slice(this.#saved).map((entry) => ({
      id: entry.id,
      json: JSON.stringify(entry),
      keepsFrom: entry.type === "compaction" ? entry.firstKeptEntryId : undefined,
    }));
  }

  markSaved(count: number): void {
    this.#saved += count;
  }

  /** Takes back the entries after the first `length`, none of which may have been saved. Returns a way to undo that. */
  rollBack(length: number): () => void {
    const use = (manager: SessionManager): void => {
      this.manager = manager;
      this.#views = undefined;
    };
    const before = this.manager;
    use(SessionManager.inMemory("/", { id: this.id }, this.entries.slice(0, length)));
    return () => use(before);
  }

  /** The last summary and what follows it. */
  visible(): Visible[] {
    const views = this.#current;
    if (views.visible) return views.visible;
    const recent = new Set(this.ofThisTurn());
    views.visible = this.manager.buildSessionProjection().entries.map(({ sourceEntry: entry, messages }) => ({
      entry,
      // Format 1 holds system messages that were never sent.
      message: convertToLlm(messages).find(({ role }) => role !== "system"),
      ofThisTurn: recent.has(entry) && entry.type !== "compaction",
    }));
    return views.visible;
  }

  /** What the agent has said in this turn, one text for each finished request. */
  texts(): string[] {
    return this.answers().map(({ message }) => withoutSilence(contentText(message.content, "")));
  }

  /** The answers of this turn that were completed and not withdrawn. */
  answers(): { id: string; message: AssistantMessage }[] {
    const entries = this.ofThisTurn();
    const withdrawn = entries.flatMap((entry) =>
      entry.type === "context_edit" && entry.replacement === null ? [entry.targetId] : [],
    );
    return answersIn(entries).filter(({ id, message }) => isComplete(message) && !withdrawn.includes(id));
  }

  /** The calls of the turn's newest answer, and the results so far. */
  batch(): { answer: string; calls: ToolCall[]; results: (ResultDetails & { failed: boolean })[] } {
    const answer = this.answers().at(-1);
    if (!answer) return { answer: "", calls: [], results: [] };
    const entries = this.ofThisTurn();
    const since = entries.slice(entries.findIndex(({ id }) => id === answer.id));
    const results = since.flatMap((entry) =>
      entry.type === "message" && entry.message.role === "toolResult"
        ? [{ ...detailsOf(entry.message), failed: entry.message.isError }]
        : [],
    );
    return { answer: answer.id, calls: callsOf(answer.message), results };
  }

  addResult(
    call: ToolCall,
    text: string,
    failed: boolean,
    details: ResultDetails = {},
    images: StoredImage[] = [],
  ): void {
    const result = resultOf(call, text, failed);
    this.manager.appendMessage({ ...result, content: [...result.content, ...images], details });
  }

  /** Puts a summary in place of the visible entries before `cut`. Up to `room` tokens of the request in hand stay with it. */
  replaceBefore(cut: number, summary: string, room = 0): void {
    const visible = this.visible();
    const carried = carriedOver(visible, cut, room);
    const tokens = tokensOf(messagesOf(visible));
    this.manager.appendCompaction(withCarried(summary, carried), visible[cut]?.entry.id ?? null, tokens, {
      ...carried,
      summary,
    });
  }

  /** Takes the request out of a summary that this turn has written. */
  dropCarriedRequest(): void {
    const last = this.ofThisTurn().findLast((entry) => entry.type === "compaction");
    const { request = [], summary = "" } = (last?.details ?? {}) as Partial<Carried & { summary: string }>;
    // The summary is the first visible entry, and an earlier one may follow it unseen.
    const cut = this.visible().findIndex(({ entry }) => entry.type !== "compaction");
    if (request.length > 0) this.replaceBefore(cut, summary);
  }

  /** Tells the model something with its next request. */
  addNote(text: string): void {
    this.manager.appendCustomMessageEntry("note", text, false);
  }

  /** For src/pi only. */
  ofThisTurn(): SessionEntry[] {
    return this.entries.slice(this.#turnStart);
  }

  get #current(): Views {
    if (this.#views?.length !== this.length) this.#views = { length: this.length, entries: this.manager.getEntries() };
    return this.#views;
  }
}

export function messagesOf(visible: Visible[]): Message[] {
  return visible.flatMap(({ message }) => message ?? []);
}

function answersIn(entries: SessionEntry[]): { id: string; message: AssistantMessage }[] {
  return entries.flatMap((entry) =>
    entry.type === "message" && entry.message.role === "assistant" ? [{ id: entry.id, message: entry.message }] : [],
  );
}
