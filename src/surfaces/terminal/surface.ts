import { Conversations } from "../../core/chat/conversations.ts";
import type { Surface } from "../../core/chat/surface.ts";
import { latestPages } from "../../core/outbox/outbox.ts";
import type { Person, Speaker } from "../../lib/access.ts";
import type { Store } from "../../store/store.ts";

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
    const home = new Conversations(this.#store, this.name).homeId(channel.replace(/^#/, "").toLowerCase());
    const pages = await latestPages(this.#store, home, limit);
    const lines = pages.map(({ speaker, text }) => `${speaker ?? "bot"}: ${text}`);
    return lines.join("\n") || "No agent has said anything there, in the terminal.";
  }

  async unheard(): Promise<undefined> {}

  async typing(): Promise<void> {}

  async paginate(text: string): Promise<string[]> {
    return text.trim() ? [text.trim()] : [];
  }
}
