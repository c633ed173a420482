/** A turn makes up to four of the 50 requests that Discord allows the bot in a second. */
const MS_BETWEEN_TURNS = 125;

/**
 * Lets only a few guests' turns run in this process at once. The others stay in the inbox, where they hold no lease, no
 * worker and no place at a provider, so however many there are, a member's turn starts as soon as ever.
 */
export class GuestLine {
  readonly #atOnce: number;
  readonly #running = new Set<string>();
  readonly #waiting = new Set<string>();

  constructor(modelCalls: number) {
    this.#atOnce = Math.ceil(modelCalls / 4);
  }

  /** Whether a guest's turn may start in this conversation. If not, the conversation joins the line. */
  enter(conversation: string): boolean {
    const mayStart = this.#running.has(conversation) || this.#running.size < this.#atOnce;
    (mayStart ? this.#running : this.#waiting).add(conversation);
    if (mayStart) this.#waiting.delete(conversation);
    return mayStart;
  }

  /** How long a turn that took `ms` keeps its place, so that quick ones, such as notices, do not rush the line through. */
  pauseAfter(ms: number): number {
    return this.#waiting.size > 0 ? this.#atOnce * MS_BETWEEN_TURNS - ms : 0;
  }

  /** Returns the conversation to wake, if there is room for one. */
  leave(conversation: string): string | undefined {
    this.#running.delete(conversation);
    const [next] = this.#running.size < this.#atOnce ? this.#waiting : [];
    if (next) this.#waiting.delete(next);
    return next;
  }

  /** Whether it will be woken when a turn here ends. */
  holds(conversation: string): boolean {
    return this.#running.size >= this.#atOnce && this.#waiting.has(conversation);
  }
}
