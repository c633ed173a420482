import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Basics } from "../../store/basics.ts";
import { Setting } from "../../store/settings.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Outbox, Page } from "./outbox.ts";
import { isFinal, type Transport } from "./transport.ts";

export interface Parts extends Pick<Basics, "log" | "clock" | "store"> {
  conversations: Conversations;
  outbox: Outbox;
}

/** A send of a page, or an edit of a message, that got no answer. */
type Write = { page: Page; sentAt: number } | { message: string };

interface Expected {
  conversation: string;
  speaker: string | null;
  write: Write;
  /** When to look for it, soonest first. */
  looks: number[];
}

const LOOK_AFTER = [2 * SECOND, 15 * SECOND, MINUTE, 5 * MINUTE];
const LOOK_AGAIN = 15 * SECOND;

/**
 * A send that was neither answered nor found in the chat may still land, beside the one that was made in its place.
 * Nothing bounds how late, so the reply does not wait: the chat is looked at again, and such a copy is removed.
 * So may an edit, or a send whose nonce the next one shares. Those leave old words in a message, which is edited again.
 * The looks that are owed are stored, so a restart makes them too.
 */
export class LateSends {
  readonly #parts: Parts;
  readonly #transport: Transport;
  readonly #stored: Setting<[string, Expected][]>;
  #expected = new Map<string, Expected>();

  constructor(parts: Parts, transport: Transport) {
    this.#parts = parts;
    this.#transport = transport;
    this.#stored = new Setting(parts.store, `${parts.conversations.surface}.lateSends`);
  }

  async load(): Promise<void> {
    this.#expected = new Map(await this.#stored.get());
  }

  /** Those where a look is due. */
  get conversations(): string[] {
    return this.#due().map(([, { conversation }]) => conversation);
  }

  /** Many tries at one page or message are looked for together. */
  async expect(conversation: string, speaker: string | null, write: Write): Promise<void> {
    const key = JSON.stringify([conversation, speaker, "page" in write ? write.page : write.message]);
    const looks = LOOK_AFTER.map((wait) => this.#parts.clock() + wait);
    this.#expected.set(key, { conversation, speaker, write: this.#expected.get(key)?.write ?? write, looks });
    await this.#stored.set([...this.#expected]);
  }

  /** Call it only while no send to the conversation is open, since that one's message has no row yet either. */
  async remove(conversation: string): Promise<void> {
    const { log, clock } = this.#parts;
    for (const [key, expected] of this.#due()) {
      if (expected.conversation !== conversation) continue;
      const later = expected.looks.filter((at) => at > clock());
      // A failure here must not make the conversation's next reply wait.
      await this.#undo(expected).catch((error: unknown) => {
        log.warn({ err: error, conversation }, "the chat could not be searched for a second copy");
        if (later.length === 0 && !isFinal(error)) later.push(clock() + LOOK_AGAIN);
      });
      expected.looks = later;
      if (later.length === 0) this.#expected.delete(key);
      await this.#stored.set([...this.#expected]);
    }
  }

  async #undo({ conversation: id, speaker, write }: Expected): Promise<void> {
    const { outbox, conversations } = this.#parts;
    const conversation = await conversations.get(id);
    if (!conversation) return;
    const to = { conversation, speaker };
    if ("message" in write) {
      const page = await outbox.settledPage(write.message);
      if (page && (await this.#transport.differs?.(to, write.message, page))) await outbox.correct(write.message);
      return;
    }
    for (const message of (await this.#transport.search?.(to, write.page, write.sentAt)) ?? []) {
      const isKnown = await outbox.identify(message);
      await (isKnown ? outbox.correct(message, write.page) : this.#transport.remove?.(to, message));
    }
  }

  #due(): [string, Expected][] {
    return [...this.#expected].filter(([, { looks }]) => looks.some((at) => at <= this.#parts.clock()));
  }
}
