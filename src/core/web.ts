import type { Config } from "../config/schema.ts";
import { lazy } from "../lib/async.ts";
import type { Web } from "../pi/web/web.ts";
import type { Store } from "../store/store.ts";
import type { Inbox } from "./inbox/inbox.ts";
import { KnownLinks, scopesOf } from "./inbox/known-links.ts";
import { pageOf } from "./inbox/links.ts";
import type { Turn } from "./records/turn.ts";

export const NOT_KNOWN =
  "Refused: open only a URL that a person wrote in this conversation, or that a search result, a page, an event or an approved schedule gave, exactly as written.";

/** The web as turns may use it. Untrusted text can ask an agent to put private text in a URL, so a URL must have been there before. */
export class WebAccess {
  readonly links: KnownLinks;
  readonly client: ReturnType<typeof lazy<Web>>;

  constructor(parts: { config: Config; store: Store; inbox: Inbox }) {
    this.links = new KnownLinks(parts);
    this.client = lazy(async () => (await import("../pi/web/web.ts")).openWeb(parts.config));
  }

  /** The page that is meant. Throws unless the turn may open it. */
  async admit(url: string, { conversation, plan }: Turn): Promise<string> {
    const page = pageOf(/^[a-z]+:\/\//i.test(url.trim()) ? url : `https://${url.trim()}`);
    if (!page || !(await this.links.has(scopesOf(conversation.id, plan.context), page))) throw new Error(NOT_KNOWN);
    return page;
  }

  /** A page's whole text, which is untrusted. */
  async read(
    written: string,
    { turn, signal }: { turn: Turn; signal: AbortSignal },
  ): Promise<{ url: string; text: string }> {
    const url = await this.admit(written, turn);
    // Before the reading, since a failure quotes the server too.
    turn.distrust();
    return { url, text: await (await this.client()).read(url, signal, turn.conversation.id) };
  }

  async close(): Promise<void> {
    await (await this.client.loaded())?.close();
  }
}
