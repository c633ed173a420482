import { randomBytes } from "node:crypto";
import type { Selectable, Updateable } from "kysely";
import type { Log } from "../../lib/log.ts";
import { Loops } from "../../lib/loops.ts";
import type { Clock } from "../../lib/time.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep, type Timers } from "../../lib/timers.ts";
import type { Signals } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Alerts } from "./alerts.ts";
import { LateSends } from "./late-sends.ts";
import type { FileToSend, Outbox, Page } from "./outbox.ts";
import { type Address, Refused, type Transport } from "./transport.ts";

type Row = Selectable<Tables["outbox"]>;

interface Parts {
  log: Log;
  clock: Clock;
  timers: Timers;
  store: Store;
  signals: Signals;
  conversations: Conversations;
  outbox: Outbox;
  alerts: Alerts;
}

interface PendingSend {
  page: Page;
  nonce: string;
  at: number;
}

/** How long to wait for a send that got no response to show up in the chat. */
const LANDING_TIME = 3 * SECOND;

/**
 * Makes the chat say what the outbox says, in order, with a loop for each conversation. A send is written down before
 * it is made, so after a crash or a lost answer the courier looks in the chat before it sends again.
 */
export class Courier {
  readonly #parts: Parts;
  readonly #transport: Transport;
  readonly #loops: Loops;
  readonly #lateSends: LateSends;
  readonly #lastWrite = new Map<string, number>();

  constructor(parts: Parts, transport: Transport) {
    this.#parts = parts;
    this.#transport = transport;
    this.#lateSends = new LateSends(parts, transport);
    const work = async (conversation: string): Promise<void> => {
      await this.#deliverAll(conversation);
      await this.#lateSends.remove(conversation);
    };
    this.#loops = new Loops(parts.log, work, parts.timers);
  }

  async start(): Promise<void> {
    const { signals, conversations } = this.#parts;
    signals.on("outbox", (conversation) => conversations.isOurs(conversation) && this.#loops.wake(conversation));
    await this.sweep();
  }

  /** Finds rows whose signal this process did not get, and sends that may have landed late. */
  async sweep(): Promise<void> {
    const due = await this.#parts.store.db
      .selectFrom("outbox")
      .select("conversation")
      .distinct()
      .whereRef("version", ">", "delivered")
      .where("conversation", "like", this.#parts.conversations.ours)
      .execute();
    for (const { conversation } of due) this.#loops.wake(conversation);
    for (const conversation of this.#lateSends.conversations) this.#loops.wake(conversation);
  }

  get busy(): boolean {
    return this.#loops.busy;
  }

  idle(): Promise<void> {
    return this.#loops.idle();
  }

  close(): Promise<void> {
    return this.#loops.close();
  }

  /** One pass over all that is due, so that a draft which keeps changing cannot starve the rows behind it. */
  async #deliverAll(id: string): Promise<void> {
    const { store, conversations } = this.#parts;
    const due = await store.db
      .selectFrom("outbox")
      .selectAll()
      .whereRef("version", ">", "delivered")
      .where("conversation", "=", id)
      .orderBy("id")
      .execute();
    const conversation = due.length > 0 ? await conversations.get(id) : undefined;
    if (!conversation) return;
    for (const [index, seen] of removingFromTheEnd(due).entries()) {
      const edits = seen.message !== null && seen.post !== null;
      if (edits) await this.#pace(id);
      const row = edits || index > 0 ? await this.#reread(seen) : seen;
      const to = { conversation, speaker: row.speaker };
      try {
        await this.#deliver(to, row);
      } catch (error) {
        if (!(error instanceof Refused)) throw error;
        await this.#giveUp(to, row, error);
      }
      this.#lastWrite.set(id, performance.now());
    }
  }

  async #deliver(to: Address, row: Row): Promise<void> {
    const page: Page | null = row.post === null ? null : JSON.parse(row.post);
    const attempt: PendingSend | null = row.attempt === null ? null : JSON.parse(row.attempt);
    const landed = attempt && (await this.#findLanded(to, attempt));
    let message = row.message ?? landed ?? null;
    if (landed) await this.#update(row, { message, attempt: null });
    else if (attempt) this.#lateSends.expect(to, attempt.page, attempt.at);

    if (message) await this.#parts.store.flush();
    if (message && !page) {
      await this.#transport.remove(to, message);
      message = null;
    }
    const upToDate = landed && JSON.stringify(attempt.page) === row.post;
    if (message && page && !upToDate && !(await this.#edit(to, message, page))) message = null;
    if (page && !message) message = await this.#send(to, row, page, attempt?.nonce);
    // A post with buttons is yet to be changed, and by then it may have to be sent again.
    const file = page?.buttons?.length ? undefined : null;
    await this.#update(row, { message, delivered: row.version, attempt: null, file });
  }

  async #send(to: Address, row: Row, page: Page, nonce = randomBytes(12).toString("hex")): Promise<string> {
    const attempt: PendingSend = { page, nonce, at: this.#parts.clock() };
    await this.#update(row, { message: null, attempt: JSON.stringify(attempt) });
    // The disk is quicker than the way to the chat, so the reply need not wait for it.
    const [message] = await Promise.all([
      this.#transport.send(to, page, unpack(row.file), nonce),
      this.#parts.store.flush(),
    ]);
    return message;
  }

  async #edit(to: Address, message: string, page: Page): Promise<boolean> {
    const began = this.#parts.clock();
    try {
      return await this.#transport.edit(to, message, page);
    } catch (error) {
      if (!(error instanceof Refused)) this.#lateSends.expect(to, page, began);
      throw error;
    }
  }

  async #findLanded(to: Address, attempt: PendingSend): Promise<string | undefined> {
    const look = async (): Promise<string | undefined> => (await this.#lateSends.find(to, attempt.page, attempt.at))[0];
    const found = await look();
    const stillFlying = attempt.at + LANDING_TIME - this.#parts.clock();
    if (found || stillFlying <= 0) return found;
    await sleep(this.#parts.timers, Math.min(stillFlying, LANDING_TIME));
    return look();
  }

  async #giveUp({ conversation }: Address, row: Row, refusal: Refused): Promise<void> {
    const { store, outbox, alerts, log } = this.#parts;
    const page: Page | null = row.post === null ? null : JSON.parse(row.post);
    log.warn({ err: refusal, conversation: conversation.id }, "a message could not be delivered");
    await store.transaction(async () => {
      await this.#update(row, { delivered: row.version, attempt: null, file: null });
      if (page?.fallback) {
        const { conversation: instead, ping } = page.fallback;
        await outbox.say(`instead/${row.key}`, instead, { text: page.text, ping, file: unpack(row.file) });
      } else if (!row.bundle.startsWith("instead/")) {
        await alerts.daily(`refused/${conversation.id}`, `${refusal.message} ${refusal.fix}`);
      }
    });
  }

  async #pace(conversation: string): Promise<void> {
    const wait = (this.#lastWrite.get(conversation) ?? -Infinity) + this.#transport.editGapMs - performance.now();
    if (wait > 0) await sleep(this.#parts.timers, wait);
  }

  #reread(row: Row): Promise<Row> {
    return this.#parts.store.db.selectFrom("outbox").selectAll().where("id", "=", row.id).executeTakeFirstOrThrow();
  }

  async #update(row: Row, change: Updateable<Tables["outbox"]>): Promise<void> {
    await this.#parts.store.db.updateTable("outbox").set(change).where("id", "=", row.id).execute();
  }
}

/** A page that comes back is posted last, so a reply that shrinks and grows again keeps its order only this way. */
function removingFromTheEnd(rows: Row[]): Row[] {
  const isRemoval = (row: Row): boolean => row.post === null && row.message !== null;
  const removals = rows.filter(isRemoval);
  return rows.map((row) => (isRemoval(row) && removals.pop()) || row);
}

function unpack(file: string | null): FileToSend | undefined {
  if (file === null) return undefined;
  const { name, base64 }: { name: string; base64: string } = JSON.parse(file);
  return { name, bytes: Buffer.from(base64, "base64") };
}
