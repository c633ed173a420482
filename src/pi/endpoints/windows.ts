import type { Api, Model } from "@earendil-works/pi-ai";
import type { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { refOf } from "../../lib/model-ref.ts";
import { MINUTE } from "../../lib/time.ts";
import { readEntries } from "./entries.ts";
import { resending } from "./resend.ts";
import type { Offer } from "./server.ts";
import { howToRaise, SMALLEST_WINDOW, tooSmall } from "./too-small.ts";

/** A server may be restarted with another window at any time. */
const ASK_AGAIN_AFTER = 5 * MINUTE;

/** What is known of the window of a model on a person's own server. */
export interface WindowFacts {
  /** Its `contextWindow` in models.json. */
  written?: number;
  offer?: Offer;
}

/** The window that each model really has: the least of what is written, what its server says, and what it refused. */
export class Windows {
  readonly #runtime: ModelRuntime;
  readonly #path: string;
  #written: Map<string, number | undefined>;
  readonly #offers = new Map<string, Offer | undefined>();
  readonly #learned = new Map<string, number>();
  readonly #asked = new Map<string, { at: number; done: Promise<void> }>();

  constructor(runtime: ModelRuntime, modelsPath: string) {
    this.#runtime = runtime;
    this.#path = modelsPath;
    this.#written = readEntries(modelsPath);
  }

  reload(): void {
    this.#written = readEntries(this.#path);
    this.#asked.clear();
  }

  of(model: Model<Api>): number {
    const ref = refOf(model);
    const offered = this.#offers.get(ref)?.window ?? Infinity;
    const written = this.#written.get(ref);
    // A window too small to work in that is written for Ollama only describes its default, which a copy has overcome.
    const isOutgrown = written !== undefined && written < SMALLEST_WINDOW && this.#offers.get(ref)?.server === "Ollama";
    const stated = offered < Infinity && (written === undefined || isOutgrown) ? offered : model.contextWindow;
    return Math.min(stated, offered, this.#learned.get(ref) ?? Infinity);
  }

  /** Undefined for a model that is not on a person's own server. */
  facts(model: Model<Api>): WindowFacts | undefined {
    const ref = refOf(model);
    return this.#isOwn(model) ? { written: this.#written.get(ref), offer: this.#offers.get(ref) } : undefined;
  }

  learn(model: Model<Api>, tokens: number): boolean {
    const smaller = tokens < this.of(model);
    if (smaller) this.#learned.set(refOf(model), tokens);
    return smaller;
  }

  /** For an agent. A judge can do with a smaller window. */
  async prepare(model: Model<Api>): Promise<void> {
    if (!this.#isOwn(model)) return;
    const ref = refOf(model);
    await this.#askIfDue(model);
    const window = this.of(model);
    if (window >= SMALLEST_WINDOW) return;
    // Forgotten, so that the next turn sees a server that was put right.
    this.#asked.delete(ref);
    this.#learned.delete(ref);
    const offer = this.#offers.get(ref);
    const isOnlyWritten = window === this.#written.get(ref) && window !== offer?.window;
    const rewrite = `Raise its contextWindow in ${this.#path}`;
    if (!isOnlyWritten) throw tooSmall(ref, window, howToRaise(offer));
    if (offer && offer.window >= SMALLEST_WINDOW) throw tooSmall(ref, window, `${rewrite} to ${offer.window}.`);
    throw tooSmall(ref, window, `${howToRaise(offer)} ${rewrite} to match.`);
  }

  /** What a request to a person's own server needs, and what to do if it fails. Undefined for any other model. */
  async transportFor(
    model: Model<Api>,
    usual?: typeof fetch,
  ): Promise<{ fetch: typeof fetch; failed(): void } | undefined> {
    if (!this.#isOwn(model)) return undefined;
    const ref = refOf(model);
    await this.#askIfDue(model);
    return { fetch: resending(this.#offers.get(ref)?.fetch ?? usual), failed: () => void this.#asked.delete(ref) };
  }

  #isOwn(model: Model<Api>): boolean {
    return model.api === "openai-completions" && this.#written.has(refOf(model));
  }

  #askIfDue(model: Model<Api>): Promise<void> {
    const ref = refOf(model);
    let asked = this.#asked.get(ref);
    if (!asked || Date.now() - asked.at > ASK_AGAIN_AFTER) {
      // A server that is down is reported by the request that follows.
      asked = { at: Date.now(), done: this.#ask(model).catch(() => void this.#asked.delete(ref)) };
      this.#asked.set(ref, asked);
    }
    return asked.done;
  }

  async #ask(model: Model<Api>): Promise<void> {
    const ref = refOf(model);
    const { askForOffer } = await import("./offer.ts");
    const auth = (await this.#runtime.getAuth(model))?.auth;
    const given = Object.entries({ authorization: auth?.apiKey && `Bearer ${auth.apiKey}`, ...auth?.headers });
    const headers = Object.fromEntries(given.flatMap(([name, value]) => (value ? [[name.toLowerCase(), value]] : [])));
    const written = this.#written.get(ref) ?? 0;
    const wish = { window: written >= SMALLEST_WINDOW ? written : undefined };
    const offer = await askForOffer({ baseUrl: auth?.baseUrl ?? model.baseUrl, headers }, model.id, wish);
    if (offer?.window !== this.#offers.get(ref)?.window) this.#learned.delete(ref);
    this.#offers.set(ref, offer);
  }
}
