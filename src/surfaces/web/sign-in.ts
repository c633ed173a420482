import { hash, randomBytes } from "node:crypto";
import { type Clock, DAY, MINUTE } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";

const LINK_LIFE = 15 * MINUTE;
export const SESSION_LIFE = 30 * DAY;

const newToken = (): string => randomBytes(32).toString("base64url");
const digest = (token: string): string => hash("sha256", token);

/** Links live in memory. Sessions outlast a restart, and only their hashes are stored. */
export class SignIn {
  readonly #links = new Map<string, number>();
  readonly #store: Store;
  readonly #sessions: Setting<Record<string, number>>;
  readonly #clock: Clock;

  constructor(store: Store, clock: Clock) {
    this.#store = store;
    this.#sessions = new Setting(store, "console.sessions");
    this.#clock = clock;
  }

  newLink(): string {
    const token = newToken();
    this.#links.set(digest(token), this.#clock() + LINK_LIFE);
    return token;
  }

  /** Trades a link's token for a session's, once. */
  async redeem(token: string): Promise<string | undefined> {
    const expiry = this.#links.get(digest(token)) ?? 0;
    this.#links.delete(digest(token));
    if (expiry <= this.#clock()) return undefined;
    const session = newToken();
    await this.#setExpiry(session, this.#clock() + SESSION_LIFE);
    return session;
  }

  async admits(session = ""): Promise<boolean> {
    return ((await this.#sessions.get())?.[digest(session)] ?? 0) > this.#clock();
  }

  end(session = ""): Promise<void> {
    return this.#setExpiry(session, 0);
  }

  #setExpiry(session: string, expiry: number): Promise<void> {
    return this.#store.exclusively("console.sessions", async () => {
      const all = Object.entries({ ...(await this.#sessions.get()), [digest(session)]: expiry });
      await this.#sessions.set(Object.fromEntries(all.filter(([, until]) => until > this.#clock())));
    });
  }
}
