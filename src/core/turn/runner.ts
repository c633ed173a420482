import { setImmediate } from "node:timers/promises";
import { atMost } from "../../lib/async.ts";
import { SECOND } from "../../lib/time.ts";
import type { Queue } from "../../store/backend.ts";
import { type Lease, LeaseLost } from "../records/turns.ts";
import { Stopped, type Taken, type TurnParts, TurnRun } from "./turn-run.ts";

const SHUTDOWN_GRACE = 4 * SECOND;

/** Runs each conversation's turns one at a time, in order, and conversations side by side. */
export class Runner {
  readonly #parts: TurnParts;
  readonly #queue: Queue;
  /** By conversation. */
  readonly #running = new Map<string, { turn: number; control: AbortController }>();
  #closing = false;

  constructor(parts: TurnParts, queue: Queue) {
    this.#parts = parts;
    this.#queue = queue;
  }

  async start(): Promise<void> {
    const { signals, log } = this.#parts.core;
    const warn = (error: unknown): void => log.warn({ err: error }, "a signal was not acted on");
    signals.on("stop", (conversation) => this.#obeyStop(conversation).catch(warn));
    signals.on("missed", () => this.sweep().catch(warn));
    await this.#queue.serve((conversation, lost) => this.#drain(conversation, lost));
    await this.sweep();
  }

  /** Wakes every conversation with work that nobody here is on, those with an unfinished turn first. */
  async sweep(): Promise<void> {
    const { turns, inbox, conversations } = this.#parts.core;
    const unfinished = (await turns.running()).map(({ conversation }) => conversation);
    for (const conversation of new Set([...unfinished, ...(await inbox.backlog()).keys()])) {
      if (this.#running.has(conversation)) await this.#obeyStop(conversation);
      else if (conversations.isOurs(conversation)) await this.#queue.wake(conversation);
    }
  }

  /** Gives running turns a few seconds. Those that need longer resume at the next start. */
  async close(): Promise<void> {
    this.#closing = true;
    const drained = this.#queue.close();
    await atMost(SHUTDOWN_GRACE, drained);
    for (const { control } of this.#running.values()) control.abort(new Error("The bot is shutting down."));
    await atMost(SECOND, drained);
  }

  async #drain(id: string, lost: AbortSignal): Promise<void> {
    const { store, turns, conversations, log } = this.#parts.core;
    let lease: Lease | undefined;
    const take = async (): Promise<Taken | undefined> => {
      lease ??= await turns.claim(id);
      const next = await turns.under(lease, () => turns.next(id));
      const conversation = next && (await conversations.get(id));
      return conversation && { lease, conversation, stored: next.turn, inputs: next.inputs };
    };
    try {
      while (!this.#closing && !lost.aborted) {
        const taken = await store.transaction(take);
        if (!taken) return;
        await this.#run(taken, lost);
        // Lets the reply leave before the next turn begins.
        await setImmediate();
      }
    } catch (error) {
      if (!(error instanceof LeaseLost)) throw error;
      log.warn({ conversation: id }, "another process has taken this conversation over");
    }
  }

  async #run(taken: Taken, lost: AbortSignal): Promise<void> {
    const { conversation, stored } = taken;
    const control = new AbortController();
    const leave = (): void => control.abort(new LeaseLost());
    if (stored.stoppedBy !== null) control.abort(new Stopped(stored.stoppedBy));
    lost.addEventListener("abort", leave);
    this.#running.set(conversation.id, { turn: stored.id, control });
    try {
      await new TurnRun(this.#parts, taken, control.signal).run();
    } finally {
      lost.removeEventListener("abort", leave);
      this.#running.delete(conversation.id);
    }
  }

  async #obeyStop(conversation: string): Promise<void> {
    const [stored] = await this.#parts.core.turns.running(conversation);
    const running = this.#running.get(conversation);
    if (stored?.stoppedBy && running?.turn === stored.id) running.control.abort(new Stopped(stored.stoppedBy));
  }
}
