import { type Conversation, Conversations } from "../../core/chat/conversations.ts";
import type { Abilities, ChatMessage, Surface } from "../../core/chat/surface.ts";
import { latestPages } from "../../core/outbox/outbox.ts";
import type { Person, Speaker } from "../../lib/access.ts";
import type { Store } from "../../store/store.ts";

/** Whoever is at the terminal can read the config and the data, so they are the owner. */
export class TerminalSurface implements Surface {
  readonly name = "terminal";
  readonly shows = "A terminal shows your text as it is: use little Markdown.";
  readonly can: Abilities;
  readonly #store: Store;

  constructor(store: Store, attended: boolean) {
    this.#store = store;
    this.can = { edit: false, openThreads: false, showBoards: false, ask: attended, react: false };
  }

  async owner(): Promise<undefined> {}

  async admit({ id, name }: Person): Promise<Speaker> {
    return { id, name, tier: "owner" };
  }

  async canSee(): Promise<boolean> {
    return true;
  }

  /** Only Discord could tell which of its threads are private. */
  async searchable(_: Speaker, conversations: Conversation[]): Promise<Conversation[]> {
    return conversations.filter(({ kind }) => kind === "home");
  }

  async read(_: Speaker, channel: string, { limit }: { limit: number }): Promise<ChatMessage[]> {
    const home = new Conversations(this.#store, this.name).homeId(channel.replace(/^#/, "").toLowerCase());
    const pages = await latestPages(this.#store, home, limit);
    return pages.map(({ message, speaker, text }) => ({
      id: message,
      author: { id: "", name: speaker ?? "bot" },
      text,
    }));
  }

  /** The screen numbers messages by the time. */
  isAfter(message: string, other: string): boolean {
    return Number(message) > Number(other);
  }

  async unheard(): Promise<undefined> {}

  async typing(): Promise<void> {}

  async paginate(text: string): Promise<string[]> {
    return text.trim() ? [text.trim()] : [];
  }
}
