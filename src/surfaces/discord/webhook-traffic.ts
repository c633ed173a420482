// All threads of a channel share its webhooks' rate limits, while the bot has limits of its own in each thread.
import { HTTPError, LimitedCollection, type RateLimitData } from "discord.js";
import { type Clock, MINUTE, SECOND } from "../../lib/time.ts";

/** A webhook takes about this many requests in two seconds, and each post brings edits that only it can make. */
const MOST_WAITING = 5;
/** A shorter wait is better than a change of name and picture. */
const LONGEST_WAIT = 3 * SECOND;
const MOST_FAILURES = 3;
/** How long a webhook that does not work is left alone. Refusals count towards a ban by Discord. */
const SUSPENSION = 5 * MINUTE;
const MOST_REMEMBERED = 2000;

/** For `rejectOnRateLimit`. Discord has not taken such a post, so it can be made another way. */
export function holdsPostTooLong({ method, route, retryAfter }: RateLimitData): boolean {
  return method.toUpperCase() === "POST" && route.startsWith("/webhooks/") && retryAfter > LONGEST_WAIT;
}

/** How an agent's webhook in one channel is doing. */
interface Health {
  waiting: number;
  /** Server errors since its last success. */
  failures: number;
  suspendedUntil: number;
}

/** Knows when an agent's next request would have to wait for its webhook, or would fail there. */
export class WebhookTraffic {
  readonly #clock: Clock;
  readonly #webhooks = new Map<string, Health>();
  /** By channel: Discord's limit a minute is for all its webhooks together. */
  readonly #pausedUntil = new Map<string, number>();
  readonly #sentAsBot = new LimitedCollection<string, true>({ maxSize: MOST_REMEMBERED });

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  async count<T>(channel: string, agent: string, request: () => Promise<T>): Promise<T> {
    const health = this.#healthOf(channel, agent);
    health.waiting++;
    try {
      const result = await request();
      health.failures = 0;
      return result;
    } catch (error) {
      if (error instanceof HTTPError) health.failures++;
      throw error;
    } finally {
      health.waiting--;
    }
  }

  isSpent(channel: string, agent: string): boolean {
    const isBackedUp = this.#healthOf(channel, agent).waiting >= MOST_WAITING;
    return isBackedUp || this.#clock() < (this.#pausedUntil.get(channel) ?? 0);
  }

  pause(channel: string, ms: number): void {
    this.#pausedUntil.set(channel, this.#clock() + ms);
  }

  keepsFailing(channel: string, agent: string): boolean {
    return this.#healthOf(channel, agent).failures >= MOST_FAILURES;
  }

  suspend(channel: string, agent: string): void {
    this.#healthOf(channel, agent).suspendedUntil = this.#clock() + SUSPENSION;
  }

  isSuspended(channel: string, agent: string): boolean {
    return this.#clock() < this.#healthOf(channel, agent).suspendedUntil;
  }

  /** Spares its edits a try through the webhook. Of an older message, Discord is asked. */
  noteSentAsBot(message: string): void {
    this.#sentAsBot.set(message, true);
  }

  wasSentAsBot(message: string): boolean {
    return this.#sentAsBot.has(message);
  }

  #healthOf(channel: string, agent: string): Health {
    const key = `${channel}/${agent}`;
    const health = this.#webhooks.get(key) ?? { waiting: 0, failures: 0, suspendedUntil: 0 };
    this.#webhooks.set(key, health);
    return health;
  }
}
