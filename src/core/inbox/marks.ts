import { Loops } from "../../lib/loops.ts";
import { isBug } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import type { Basics } from "../../store/basics.ts";
import { Setting } from "../../store/settings.ts";
import type { Surface } from "../chat/surface.ts";
import type { Inbox } from "./inbox.ts";
import { messageKey } from "./input.ts";

interface Parts extends Pick<Basics, "store" | "signals" | "clock" | "timers" | "log"> {
  inbox: Inbox;
  surface: Surface;
}

interface Mark {
  channel: string;
  message: string;
  conversation?: string;
}

const MARK_AFTER = 0.4 * SECOND;
const MARKS_PER_SECOND = 3;
const SWEEP = "sweep";

/**
 * Shows in the chat that a message waits. Marks share the chat's rate limit with answers, so one that would be gone at
 * once, or is one of a crowd, is left out. Nothing waits for the chat.
 *
 * A mark is written down before it is made, and forgotten only when the chat has removed it. The leading process alone
 * does both, so a removal cannot overtake its mark.
 */
export class Marks {
  readonly #parts: Parts;
  readonly #stored: Setting<Mark[]>;
  readonly #loops: Loops;
  /** By inbox key: the marks that may stand in the chat. */
  readonly #marks = new Map<string, Mark>();
  /** When the latest marks were made, oldest first. */
  #latest: number[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#stored = new Setting(parts.store, `${parts.surface.name}.marks`);
    this.#loops = new Loops(parts.log, (key) => (key === SWEEP ? this.#findOver() : this.#show(key)), parts.timers);
  }

  async start(): Promise<void> {
    const { surface, signals, inbox } = this.#parts;
    if (!surface.can.react) return;
    const older = Object.values(await inbox.unanswered())
      .flat()
      .flatMap(({ marked, channel, message }) => (marked && channel && message ? { channel, message } : []));
    for (const mark of [...older, ...((await this.#stored.get()) ?? [])])
      this.#marks.set(messageKey(mark.message), mark);
    if (older.length > 0) await this.#save();
    // So that a mark goes with its answer, and not at the next sweep.
    signals.on("outbox", (id) => this.#marks.values().some(({ conversation }) => conversation === id) && this.sweep());
  }

  /** Marks a message that has just joined the inbox, if it is still there in a moment. */
  addSoon(mark: Mark): void {
    const { store, surface, timers, log } = this.#parts;
    const add = (): Promise<void> =>
      this.#add(mark).catch((error: unknown) => log.debug({ err: error }, "a waiting mark was not made"));
    if (surface.can.react) store.afterCommit(() => timers.after(MARK_AFTER, add));
  }

  /** Removes the marks of messages that no longer wait, whatever has taken or dropped them. */
  sweep(): void {
    if (this.#marks.size > 0) this.#loops.wake(SWEEP);
  }

  get busy(): boolean {
    return this.#loops.busy;
  }

  close(): Promise<void> {
    return this.#loops.close();
  }

  async #add(mark: Mark): Promise<void> {
    const { inbox, clock } = this.#parts;
    const key = messageKey(mark.message);
    const isCrowded = (): boolean => (this.#latest.at(-MARKS_PER_SECOND) ?? -Infinity) > clock() - SECOND;
    if (isCrowded() || !(await inbox.find(key))?.waiting || isCrowded()) return;
    this.#latest = [...this.#latest, clock()].slice(-MARKS_PER_SECOND);
    this.#marks.set(key, mark);
    this.#loops.wake(key);
  }

  async #findOver(): Promise<void> {
    const keys = [...this.#marks.keys()];
    if (keys.length === 0) return;
    const waiting = await this.#parts.inbox.waitingAmong(keys);
    for (const key of keys) if (!waiting.has(key)) this.#loops.wake(key);
  }

  async #show(key: string): Promise<void> {
    const { inbox, surface, log } = this.#parts;
    const mark = this.#marks.get(key);
    if (!mark) return;
    const waiting = (await inbox.find(key))?.waiting === true;
    if (waiting) await this.#save();
    await surface.markWaiting?.(mark.channel, mark.message, waiting).catch((error: unknown) => {
      if (!isBug(error)) throw error;
      log.error({ err: error }, "a waiting mark was not changed");
    });
    if (waiting) return;
    this.#marks.delete(key);
    await this.#save();
  }

  /** In turn, so that an older list cannot overwrite a newer one. */
  #save(): Promise<void> {
    return this.#parts.store.exclusively("marks", () => this.#stored.set([...this.#marks.values()]));
  }
}
