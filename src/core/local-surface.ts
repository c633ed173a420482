import type { Person, Speaker } from "../lib/access.ts";
import type { Clock } from "../lib/time.ts";
import type { Store } from "../store/store.ts";
import { type Conversation, Conversations } from "./chat/conversations.ts";
import type { Abilities, ChatMessage, Range, Surface } from "./chat/surface.ts";
import { latestPages } from "./outbox/outbox.ts";

const IDS_PER_MS = 1000;
/** All ids are as long, so they compare as text. */
const ID_DIGITS = 16;

/** A surface that only the owner can reach, and that has no history but the outbox. */
export abstract class LocalSurface implements Surface {
  abstract readonly name: string;
  abstract readonly shows: string;
  abstract readonly can: Abilities;
  readonly ownerOnly = true;
  readonly #store: Store;

  constructor(store: Store) {
    this.#store = store;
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

  async read(_: Speaker, channel: string, { limit, since = 0, before, upTo }: Range): Promise<ChatMessage[]> {
    const home = new Conversations(this.#store, this.name).homeId(channel.replace(/^#/, "").toLowerCase());
    const end = upTo ?? (before === undefined ? undefined : String(before * IDS_PER_MS).padStart(ID_DIGITS, "0"));
    return (await latestPages(this.#store, home, limit, end))
      .map(({ message, speaker, text }) => {
        return { id: message, at: Number(message) / IDS_PER_MS, author: { id: "", name: speaker ?? "bot" }, text };
      })
      .filter(({ at }) => at >= since);
  }

  /** `MessageIds` numbers messages by the time. */
  isAfter(message: string, other: string): boolean {
    return Number(message) > Number(other);
  }

  async unheard(): Promise<undefined> {}

  async typing(): Promise<void> {}

  async paginate(text: string): Promise<string[]> {
    return text.trim() ? [text.trim()] : [];
  }
}

/** Ids grow with time, as Discord's do, so that it can be told whether a "yes" came after a card. */
export class MessageIds {
  readonly #clock: Clock;
  #last = 0;

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  next(): string {
    this.#last = Math.max(this.#last + 1, Math.floor(this.#clock()) * IDS_PER_MS);
    return String(this.#last);
  }
}
