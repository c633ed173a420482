import type { Log } from "../../lib/log.ts";
import type { Clock } from "../../lib/time.ts";
import { SECOND } from "../../lib/time.ts";
import type { Outbox, Page } from "./outbox.ts";
import type { Address, Transport } from "./transport.ts";

interface Parts {
  log: Log;
  clock: Clock;
  outbox: Outbox;
}

interface Expected {
  to: Address;
  page: Page;
  sentAt: number;
  /** When to look for it, soonest first. */
  looks: number[];
}

const LOOK_AFTER = [2 * SECOND, 15 * SECOND, 60 * SECOND];

/**
 * A send that was neither answered nor found in the chat may still land, beside the one that was made in its place.
 * Nothing bounds how late, so the reply does not wait: the chat is looked at again, and such a copy is removed.
 * So may an edit, or a send whose nonce the next one shares. Those leave old words in a message, which is edited again.
 */
export class LateSends {
  readonly #parts: Parts;
  readonly #transport: Transport;
  readonly #expected = new Map<string, Expected>();

  constructor(parts: Parts, transport: Transport) {
    this.#parts = parts;
    this.#transport = transport;
  }

  /** Those where a look is due. */
  get conversations(): string[] {
    return this.#due().map(([, { to }]) => to.conversation.id);
  }

  /** Many tries at one page are looked for together. */
  expect(to: Address, page: Page, sentAt: number): void {
    const key = JSON.stringify([to.conversation.id, to.speaker, page]);
    const looks = LOOK_AFTER.map((wait) => this.#parts.clock() + wait);
    this.#expected.set(key, { to, page, sentAt: this.#expected.get(key)?.sentAt ?? sentAt, looks });
  }

  /** Call it only while no send to the conversation is open, since that one's message has no row yet either. */
  async remove(conversation: string): Promise<void> {
    for (const [key, expected] of this.#due()) {
      if (expected.to.conversation.id !== conversation) continue;
      // A failure here must not make the conversation's next reply wait.
      await this.#undo(expected).catch((error: unknown) => {
        this.#parts.log.warn({ err: error, conversation }, "the chat could not be searched for a second copy");
      });
      expected.looks = expected.looks.filter((at) => at > this.#parts.clock());
      if (expected.looks.length === 0) this.#expected.delete(key);
    }
  }

  /** What a send may have left in the chat. Equal text is not enough: an earlier reply with the same words has a row. */
  async find(to: Address, page: Page, sentAt: number): Promise<string[]> {
    const withoutRow: string[] = [];
    for (const message of await this.#transport.search(to, page, sentAt)) {
      if (!(await this.#parts.outbox.identify(message))) withoutRow.push(message);
    }
    return withoutRow;
  }

  async #undo({ to, page, sentAt }: Expected): Promise<void> {
    const { outbox } = this.#parts;
    for (const message of await this.#transport.search(to, page, sentAt)) {
      await ((await outbox.identify(message)) ? outbox.correct(message, page) : this.#transport.remove(to, message));
    }
  }

  #due(): [string, Expected][] {
    return [...this.#expected].filter(([, { looks }]) => looks.some((at) => at <= this.#parts.clock()));
  }
}
