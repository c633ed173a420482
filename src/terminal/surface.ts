import type { Person, Speaker } from "../people/access.ts";
import type { Store } from "../store/store.ts";
import type { Page } from "../turns/outbox.ts";
import type { Surface } from "../turns/surface.ts";

/** Whoever is at the terminal can read the config and the data, so they are the owner. */
export class TerminalSurface implements Surface {
  readonly name = "terminal";
  readonly edits = false;
  readonly attended: boolean;
  readonly #store: Store;

  constructor(store: Store, attended: boolean) {
    this.#store = store;
    this.attended = attended;
  }

  async owner(): Promise<undefined> {}

  async admit({ id, name }: Person): Promise<Speaker> {
    return { id, name, tier: "owner" };
  }

  async canSee(): Promise<boolean> {
    return true;
  }

  async read(_: Speaker, channel: string, { limit }: { limit: number }): Promise<string> {
    const conversation = `${this.name}:${channel.replace(/^#/, "").toLowerCase()}`;
    const posts = await this.#store.db
      .selectFrom("outbox")
      .select(["speaker", "post"])
      .where("conversation", "=", conversation)
      .where("post", "is not", null)
      .orderBy("id", "desc")
      .limit(limit)
      .execute();
    const lines = posts
      .reverse()
      .map(({ speaker, post }) => `${speaker ?? "bot"}: ${(JSON.parse(post ?? "") as Page).text}`);
    return lines.join("\n") || "No agent has said anything there, in the terminal.";
  }

  async unheard(): Promise<undefined> {}

  async typing(): Promise<void> {}

  async paginate(text: string): Promise<string[]> {
    return text.trim() ? [text.trim()] : [];
  }
}
