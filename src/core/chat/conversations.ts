import type { Store } from "../../store/store.ts";

export interface Conversation {
  id: string;
  /** A `home` is an agent's or group's own channel. Nobody answers on a `board`. */
  kind: "home" | "thread" | "direct" | "board";
  /** The agent or group that answers here. */
  host: string | null;
  /** The surface's id for it. Null until the surface has made it, and a deleted channel's successor takes its place. */
  channel: string | null;
  /** For a thread: the conversation that it hangs under, and its name. */
  parent: string | null;
  title: string | null;
  /** For a direct conversation: with whom. */
  person: string | null;
}

/** The bundle of the post, in its parent, on which the bot opens a thread. */
export function anchorOf(thread: string): string {
  return `anchor/${thread}`;
}

const COLUMNS = ["id", "kind", "host", "channel", "parent", "title", "person"] as const;

/** The conversations of one surface. */
export class Conversations {
  readonly surface: string;
  readonly #store: Store;

  constructor(store: Store, surface: string) {
    this.#store = store;
    this.surface = surface;
  }

  /** The id of an agent's or group's own conversation. */
  homeId(name: string): string {
    return `${this.surface}:${name}`;
  }

  /** Whether a conversation is one of this surface's. */
  isOurs(id: string): boolean {
    return id.startsWith(`${this.surface}:`);
  }

  /** The same, as a pattern for `like`. */
  get ours(): string {
    return `${this.surface}:%`;
  }

  home(name: string): Promise<Conversation> {
    return this.#ensure({ id: this.homeId(name), kind: "home", host: name });
  }

  direct(person: string, host: string): Promise<Conversation> {
    return this.#ensure({ id: `${this.surface}:@${person}`, kind: "direct", host, person });
  }

  board(title: string): Promise<Conversation> {
    return this.#ensure({ id: `${this.surface}:!${title}`, kind: "board", title });
  }

  thread(
    key: string,
    fields: Partial<Pick<Conversation, "host" | "channel" | "parent" | "title">>,
  ): Promise<Conversation> {
    return this.#ensure({ id: `${this.surface}:#${key}`, kind: "thread", ...fields });
  }

  async get(id: string): Promise<Conversation | undefined> {
    return (await this.#where("id", id))[0];
  }

  async inChannel(channel: string): Promise<Conversation | undefined> {
    return (await this.#where("channel", channel))[0];
  }

  hostedBy(host: string): Promise<Conversation[]> {
    return this.#where("host", host);
  }

  all(): Promise<Conversation[]> {
    return this.#where("surface", this.surface);
  }

  async onAnySurface(): Promise<Conversation[]> {
    return (await this.#store.db.selectFrom("conversations").select(COLUMNS).execute()) as Conversation[];
  }

  async attach(id: string, channel: string | null): Promise<void> {
    await this.#store.db.updateTable("conversations").set({ channel }).where("id", "=", id).execute();
  }

  async #ensure(fields: Partial<Conversation> & Pick<Conversation, "id" | "kind">): Promise<Conversation> {
    const known = await this.get(fields.id);
    if (known) return known;
    await this.#store.db
      .insertInto("conversations")
      .values({ ...fields, surface: this.surface })
      .onConflict((conflict) => conflict.column("id").doNothing())
      .execute();
    return this.#ensure(fields);
  }

  async #where(column: "id" | "channel" | "host" | "surface", value: string): Promise<Conversation[]> {
    const rows = this.#store.db.selectFrom("conversations").select(COLUMNS).where(column, "=", value).execute();
    return (await rows) as Conversation[];
  }
}
