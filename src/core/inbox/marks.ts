import type { Log } from "../../lib/log.ts";
import { type Clock, SECOND } from "../../lib/time.ts";
import type { Timers } from "../../lib/timers.ts";
import type { Store } from "../../store/store.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Surface } from "../chat/surface.ts";
import type { Inbox } from "./inbox.ts";
import type { Input } from "./input.ts";

interface Parts {
  store: Store;
  inbox: Inbox;
  conversations: Conversations;
  surface: Surface;
  clock: Clock;
  timers: Timers;
  log: Log;
}

const MARK_AFTER = 0.4 * SECOND;
const MARKS_PER_SECOND = 3;

/**
 * Shows in the chat that a message waits. Marks share the chat's rate limit with answers, so one that would be gone at
 * once, or is one of a crowd, is left out. Nothing waits for the chat.
 */
export class Marks {
  readonly #parts: Parts;
  /** When the latest marks were made, oldest first. */
  #latest: number[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Marks a message that has just joined the inbox, if it is still there in a moment. */
  addSoon(conversation: string, key: string): void {
    const { store, surface, timers } = this.#parts;
    const add = (): Promise<void> => this.#add(conversation, key).catch(this.#warn);
    if (surface.can.react) store.afterCommit(() => timers.after(MARK_AFTER, add));
  }

  remove(conversation: string, inputs: Input[]): Promise<void> {
    return this.#show(conversation, inputs, false);
  }

  async #add(conversation: string, key: string): Promise<void> {
    const { store, inbox, clock } = this.#parts;
    const isCrowded = (): boolean => (this.#latest.at(-MARKS_PER_SECOND) ?? -Infinity) > clock() - SECOND;
    if (isCrowded() || !(await inbox.find(key))?.waiting || isCrowded()) return;
    this.#latest = [...this.#latest, clock()].slice(-MARKS_PER_SECOND);
    await store.transaction(async () => {
      // Its row is locked from here on, so whoever takes it later sees that it is marked.
      await inbox.amend(key, { marked: true });
      const found = await inbox.find(key);
      if (found?.waiting) await this.#show(conversation, [found.input], true);
    });
  }

  async #show(conversation: string, inputs: Input[], waiting: boolean): Promise<void> {
    const { store, conversations, surface } = this.#parts;
    const messages = inputs.flatMap(({ marked, message }) => (marked && message) || []);
    const place = messages.length > 0 && (await conversations.get(conversation));
    if (!place) return;
    store.afterCommit(() => {
      for (const message of messages) surface.markWaiting?.(place, message, waiting).catch(this.#warn);
    });
  }

  readonly #warn = (error: unknown): void => this.#parts.log.debug({ err: error }, "a waiting mark was not changed");
}
