import { hash } from "node:crypto";
import { setImmediate } from "node:timers/promises";
import { backfill } from "../../store/backfill.ts";
import type { Store } from "../../store/store.ts";
import type { Inbox } from "./inbox.ts";
import type { RequestContext } from "./input.ts";
import { linksIn } from "./links.ts";

/** Well within the parameters that one statement may have. */
const MOST_AT_ONCE = 5000;

/** Links follow a hand-off, there and back. */
export function scopesOf(conversation: string, { askedBy = [], linksFrom }: RequestContext): string[] {
  return [conversation, ...askedBy.map((asker) => asker.conversation), ...(linksFrom ? [linksFrom] : [])];
}

/** The pages that may be opened in each conversation, since no agent made their links up. They outlast the messages, which are trimmed. */
export class KnownLinks {
  readonly backfill: () => Promise<boolean>;
  readonly #store: Store;

  constructor({ store, inbox }: { store: Store; inbox: Inbox }) {
    this.#store = store;
    this.backfill = backfill(store, "links", "inbox", async (after, upTo) => {
      for (const { conversation, text = "" } of await inbox.messagesBetween(after, upTo, "http"))
        await this.add([conversation], linksIn(text));
    });
  }

  async add(scopes: string[], pages: string[]): Promise<void> {
    const urls = [...new Set(pages)].slice(0, MOST_AT_ONCE).map(keyOf);
    if (urls.length === 0) return;
    for (const scope of scopes) {
      const rows = urls.map((url) => ({ scope, url }));
      await this.#store.insertNew("links", rows);
    }
  }

  async has(scopes: string[], page: string): Promise<boolean> {
    const find = (): Promise<unknown> =>
      this.#store.db
        .selectFrom("links")
        .select("url")
        .where("scope", "in", scopes)
        .where("url", "=", keyOf(page))
        .executeTakeFirst();
    while (!(await find())) {
      if (!(await this.backfill())) return (await find()) !== undefined;
      await setImmediate();
    }
    return true;
  }

  async erase(scope: string): Promise<void> {
    await this.#store.db.deleteFrom("links").where("scope", "=", scope).execute();
  }
}

/** A URL may be longer than an index allows, and may hold a password. */
function keyOf(page: string): string {
  return hash("sha256", page, "base64url");
}
