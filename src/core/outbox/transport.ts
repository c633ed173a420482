import { isBug, Problem } from "../../lib/problem.ts";
import type { Conversation } from "../chat/conversations.ts";
import type { FileToSend, Page } from "./outbox.ts";

export interface Address {
  conversation: Conversation;
  /** An agent's name, or null for the bot itself. */
  speaker: string | null;
}

/** The chat has said no, and would say so again. */
export class Refused extends Problem {}

/** Whether the same request would fail again. */
export function isFinal(error: unknown): boolean {
  return error instanceof Refused || isBug(error);
}

/** Carries pages to a chat. Any error that is not final means that the request may or may not have taken effect. */
export interface Transport {
  /** The least time between two edits in a conversation. */
  editGapMs: number;
  /** Returns the new message's id. */
  send(to: Address, page: Page, file: FileToSend | undefined, nonce: string): Promise<string>;
  /** Returns false when the message is gone and has to be sent again. */
  edit(to: Address, message: string, page: Page): Promise<boolean>;
  /** Only where the chat keeps messages of its own, as is `search`. */
  remove?(to: Address, message: string): Promise<void>;
  /** Whether a message stands in the chat with other words than the page's. Only where an edit can land late. */
  differs?(to: Address, message: string, page: Page): Promise<boolean>;
  /** The ids of our messages that say what the page says and may be from a send begun at `since`. */
  search?(to: Address, page: Page, since: number): Promise<string[]>;
}
