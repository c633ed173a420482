import { randomBytes } from "node:crypto";
import type { Selectable, Updateable } from "kysely";
import { COORDINATOR } from "../../config/names.ts";
import { Loops } from "../../lib/loops.ts";
import { explain, isBug } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import type { Basics } from "../../store/basics.ts";
import type { Tables } from "../../store/tables.ts";
import type { Conversation } from "../chat/conversations.ts";
import type { Alerts } from "./alerts.ts";
import { LateSends, type Parts as LateSendsParts } from "./late-sends.ts";
import type { FileToSend, Page } from "./outbox.ts";
import { type Address, isFinal, Refused, type Transport } from "./transport.ts";

type Row = Selectable<Tables["outbox"]>;

interface Parts extends LateSendsParts, Pick<Basics, "timers" | "signals"> {
  alerts: Alerts;
}

interface PendingSend {
  page: Page;
  nonce: string;
  at: number;
}

/** How long to wait for a send that got no response to show up in the chat. */
const LANDING_TIME = 3 * SECOND;
/** How long later posts wait for a file. */
const UPLOAD_PATIENCE = 10 * SECOND;

/**
 * Makes the chat say what the outbox says, in order, with a loop for each conversation. A send is written down before
 * it is made, so after a crash or a lost answer the courier looks in the chat before it sends again.
 */
export class Courier {
  readonly #parts: Parts;
  readonly #transport: Transport;
  readonly #loops: Loops;
  readonly #lateSends: LateSends;
  readonly #lastEdit = new Map<string, number>();
  /** By conversation: the waits after which a live post is edited. */
  readonly #returns = new Map<string, Promise<void>>();
  /** By row: the slow uploads that later posts have stopped waiting for. */
  readonly #uploads = new Map<number, { conversation: string; done: Promise<void> }>();

  constructor(parts: Parts, transport: Transport) {
    this.#parts = parts;
    this.#transport = transport;
    this.#lateSends = new LateSends(parts, transport);
    const work = async (conversation: string): Promise<void> => {
      await this.#deliverAll(conversation);
      const isUploading = this.#uploads.values().some((upload) => upload.conversation === conversation);
      if (!isUploading) await this.#lateSends.remove(conversation);
    };
    this.#loops = new Loops(parts.log, work, parts.timers);
  }

  async start(): Promise<void> {
    const { signals, conversations } = this.#parts;
    await this.#lateSends.load();
    // The last process may have left an edit of any of these on its way.
    const edited = this.#due().select(["conversation", "speaker", "message"]).where("message", "is not", null);
    for (const { conversation, speaker, message } of await edited.execute()) {
      if (message) await this.#lateSends.expect(conversation, speaker, { message });
    }
    signals.on("outbox", (conversation) => conversations.isOurs(conversation) && this.#loops.wake(conversation));
    await this.sweep();
  }

  /** Finds rows whose signal this process did not get, and sends that may have landed late. */
  async sweep(): Promise<void> {
    const due = await this.#due().select("conversation").distinct().execute();
    for (const { conversation } of due) this.#loops.wake(conversation);
    for (const conversation of this.#lateSends.conversations) this.#loops.wake(conversation);
  }

  get busy(): boolean {
    return this.#loops.busy || this.#uploads.size + this.#returns.size > 0;
  }

  async idle(): Promise<void> {
    while (this.busy) {
      const uploads = this.#uploads.values().map(({ done }) => done);
      await Promise.all([this.#loops.idle(), ...uploads, ...this.#returns.values()]);
    }
  }

  close(): Promise<void> {
    return this.#loops.close();
  }

  #due() {
    const { store, conversations } = this.#parts;
    const due = store.db.selectFrom("outbox").whereRef("version", ">", "delivered");
    return due.where("conversation", "like", conversations.ours);
  }

  /** One pass over all that is due, so that a draft which keeps changing cannot starve the rows behind it. */
  async #deliverAll(id: string): Promise<void> {
    // Noted first: a row that is read while its upload ends would be sent again.
    const uploading = new Set(this.#uploads.keys());
    const due = await this.#due().selectAll().where("conversation", "=", id).orderBy("id").execute();
    const conversation = due.length > 0 ? await this.#parts.conversations.get(id) : undefined;
    if (!conversation) return;
    for (const [index, seen] of removingFromTheEnd(due).entries()) {
      if (uploading.has(seen.id)) continue;
      const edits = seen.message !== null && seen.post !== null;
      const isLive = edits && (JSON.parse(seen.post ?? "") as Page).live;
      const paced = isLive ? `${id}/live` : id;
      const wait = edits ? (this.#lastEdit.get(paced) ?? -Infinity) + this.#transport.editGapMs - performance.now() : 0;
      if (wait > 0 && isLive) {
        this.#comeBack(id, wait);
        continue;
      }
      if (wait > 0) await sleep(this.#parts.timers, wait);
      const row = edits || index > 0 ? await this.#reread(seen) : seen;
      const to = { conversation, speaker: row.speaker };
      const delivery = this.#deliver(to, row).catch((error: unknown) => {
        if (isBug(error)) return this.#giveUp(to, row, undeliverable(conversation, error));
        if (!(error instanceof Refused)) throw error;
        return this.#giveUp(to, row, error);
      });
      await (row.file === null ? delivery : this.#waitForUpload(row, delivery));
      if (edits) this.#lastEdit.set(paced, performance.now());
    }
  }

  /** A slow upload goes on beside the conversation's later posts. If it fails, its row is still due. */
  async #waitForUpload({ id, conversation }: Row, delivery: Promise<void>): Promise<void> {
    const { timers, log } = this.#parts;
    const slow = Promise.withResolvers<"slow">();
    const cancel = timers.after(UPLOAD_PATIENCE, () => slow.resolve("slow"));
    if ((await Promise.race([delivery, slow.promise]).finally(cancel)) !== "slow") return;
    const done = delivery
      .catch((error: unknown) => log.warn({ err: error, conversation }, "an upload failed, and is tried again"))
      .then(() => {
        this.#uploads.delete(id);
        this.#loops.wake(conversation);
      });
    this.#uploads.set(id, { conversation, done });
  }

  async #deliver(to: Address, row: Row): Promise<void> {
    const page: Page | null = row.post === null ? null : JSON.parse(row.post);
    const attempt: PendingSend | null = row.attempt === null ? null : JSON.parse(row.attempt);
    const landed = attempt && (await this.#findLanded(to, attempt));
    let message = row.message ?? landed ?? null;
    if (landed) await this.#update(row, { message, attempt: null });
    else if (attempt) {
      await this.#lateSends.expect(row.conversation, row.speaker, { page: attempt.page, sentAt: attempt.at });
    }

    if (message) await this.#parts.store.flush();
    if (message && !page) {
      await this.#transport.remove?.(to, message);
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
    // The flush runs beside the send, and normally finishes first.
    const [message] = await Promise.all([
      this.#transport.send(to, page, unpack(row.file), nonce),
      this.#parts.store.flush(),
    ]);
    return message;
  }

  async #edit(to: Address, message: string, page: Page): Promise<boolean> {
    try {
      return await this.#transport.edit(to, message, page);
    } catch (error) {
      if (!isFinal(error)) await this.#lateSends.expect(to.conversation.id, to.speaker, { message });
      throw error;
    }
  }

  async #findLanded(to: Address, attempt: PendingSend): Promise<string | undefined> {
    const look = async (): Promise<string | undefined> => {
      // Equal text is not enough: an earlier reply with the same words has a row.
      for (const message of (await this.#transport.search?.(to, attempt.page, attempt.at)) ?? []) {
        if (!(await this.#parts.outbox.identify(message))) return message;
      }
    };
    const found = await look();
    const stillFlying = attempt.at + LANDING_TIME - this.#parts.clock();
    if (found || stillFlying <= 0) return found;
    await sleep(this.#parts.timers, Math.min(stillFlying, LANDING_TIME));
    return look();
  }

  async #giveUp({ conversation }: Address, row: Row, refusal: Refused): Promise<void> {
    const { store, outbox, conversations, alerts, log } = this.#parts;
    const page: Page | null = row.post === null ? null : JSON.parse(row.post);
    log[isBug(refusal.cause) ? "error" : "warn"](
      { err: refusal, conversation: conversation.id },
      "a message could not be delivered",
    );
    await store.transaction(async () => {
      await this.#update(row, { delivered: row.version, attempt: null, file: null });
      const key = `instead/${row.key}`;
      const copy = { text: page?.text ?? "", file: unpack(row.file), untrusted: row.untrusted === 1 };
      if (page?.fallback) return outbox.say(key, page.fallback.conversation, { ...copy, ping: page.fallback.ping });
      if (page?.answers && conversation.kind !== "direct") {
        const direct = await conversations.direct(page.answers, COORDINATOR);
        await outbox.say(key, direct.id, { ...copy, speaker: row.speaker ?? undefined, silent: page.silent });
      }
      if (row.bundle.startsWith("instead/")) return;
      await alerts.daily(`refused/${conversation.id}`, `${refusal.message} ${refusal.fix}`);
    });
  }

  #comeBack(conversation: string, ms: number): void {
    if (this.#returns.has(conversation)) return;
    const done = sleep(this.#parts.timers, ms).then(() => {
      this.#returns.delete(conversation);
      this.#loops.wake(conversation);
    });
    this.#returns.set(conversation, done);
  }

  #reread(row: Row): Promise<Row> {
    return this.#parts.store.db.selectFrom("outbox").selectAll().where("id", "=", row.id).executeTakeFirstOrThrow();
  }

  async #update(row: Row, change: Updateable<Tables["outbox"]>): Promise<void> {
    await this.#parts.store.db.updateTable("outbox").set(change).where("id", "=", row.id).execute();
  }
}

function undeliverable({ title, host }: Conversation, cause: unknown): Refused {
  return new Refused(
    `A message in a conversation with ${host ?? title} was not delivered, because of a fault in the bot: ${plain(explain(cause))}`,
    "The bot's log has the details.",
    { cause },
  );
}

/** A page that comes back is posted last, so a reply that shrinks and grows again keeps its order only this way. */
function removingFromTheEnd(rows: Row[]): Row[] {
  const isRemoval = (row: Row): boolean => row.post === null && row.message !== null;
  const removals = rows.filter(isRemoval);
  return rows.map((row) => (isRemoval(row) && removals.pop()) || row);
}

export function unpack(file: string | null): FileToSend | undefined {
  if (file === null) return undefined;
  const { name, base64 }: { name: string; base64: string } = JSON.parse(file);
  return { name, bytes: Buffer.from(base64, "base64") };
}
