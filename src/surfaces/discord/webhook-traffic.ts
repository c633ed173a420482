// All threads of a channel share its webhooks' rate limits, while the bot has limits of its own in each thread.
import type { RateLimitData } from "discord.js";
import { type Clock, SECOND } from "../../lib/time.ts";

/** A webhook takes about this many requests in two seconds, and each post brings edits that only it can make. */
const MOST_WAITING = 5;
/** A shorter wait is better than a change of name and picture. */
const LONGEST_WAIT = 3 * SECOND;
const MOST_REMEMBERED = 2000;

/** For `rejectOnRateLimit`. Discord has not taken such a post, so it can be made another way. */
export function holdsPostTooLong({ method, route, retryAfter }: RateLimitData): boolean {
  return method.toUpperCase() === "POST" && route.startsWith("/webhooks/") && retryAfter > LONGEST_WAIT;
}

/** Knows when an agent's next post would have to wait for its webhook. */
export class WebhookTraffic {
  readonly #clock: Clock;
  /** By channel and agent. */
  readonly #waiting = new Map<string, number>();
  /** By channel: Discord's limit a minute is for all its webhooks together. */
  readonly #pausedUntil = new Map<string, number>();
  readonly #sentAsBot = new Set<string>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  isSpent(channel: string, agent: string): boolean {
    const isBackedUp = (this.#waiting.get(`${channel}/${agent}`) ?? 0) >= MOST_WAITING;
    return isBackedUp || this.#clock() < (this.#pausedUntil.get(channel) ?? 0);
  }

  async count<T>(channel: string, agent: string, request: () => Promise<T>): Promise<T> {
    const key = `${channel}/${agent}`;
    const add = (change: number): void => void this.#waiting.set(key, (this.#waiting.get(key) ?? 0) + change);
    add(1);
    return request().finally(() => add(-1));
  }

  pause(channel: string, ms: number): void {
    this.#pausedUntil.set(channel, this.#clock() + ms);
  }

  /** Spares its edits a try through the webhook. Of an older message, Discord is asked. */
  noteSentAsBot(message: string): void {
    this.#sentAsBot.add(message);
    const [oldest = ""] = this.#sentAsBot;
    if (this.#sentAsBot.size > MOST_REMEMBERED) this.#sentAsBot.delete(oldest);
  }

  wasSentAsBot(message: string): boolean {
    return this.#sentAsBot.has(message);
  }
}
