import type { Selectable } from "kysely";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Scope } from "../scope/scope.ts";

export interface Conversation {
  id: string;
  /**
   * A `home` is an agent's or group's own channel. Nobody answers on a `board`. A `subagent`'s has no channel and is
   * never shown.
   */
  kind: "home" | "thread" | "direct" | "board" | "subagent";
  /** The agent or group that answers here. */
  host: string | null;
  /** The surface's id for it. Null until the surface has made it, and a deleted channel's successor takes its place. */
  channel: string | null;
  /** For a thread or a subagent: the conversation that it hangs under, and its name. */
  parent: string | null;
  title: string | null;
  /** For a thread that the bot opened: the feature that it belongs to. */
  opener: string | null;
  /** For one in a channel of people's: that channel. Its posts stand there for as long as it has none of its own. */
  anchor: string | null;
  /** For a direct conversation, and those that hang under it: with whom. */
  person: string | null;
  scope: Scope;
}

/** The opener of the conversations in an agent's `channels`, which are the only ones where guests may write. */
export const SERVED = "channels";

/** The bundle of the post, in its parent, on which the bot opens a thread. */
export function anchorOf(thread: string): string {
  return `anchor/${thread}`;
}

/** The id of the conversation in which a subagent does a job. It is on its parent's surface, whichever process asks. */
export function subagentId(parent: string, job: string): string {
  return `${surfaceOf(parent)}:~${job}`;
}

function surfaceOf(conversation: string): string {
  return conversation.replace(/:.*/s, "");
}

/** The conversations of one surface. Lists of them leave out those of subagents. */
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

  threadId(key: string): string {
    return `${this.surface}:#${key}`;
  }

  boardId(title: string): string {
    return `${this.surface}:!${title}`;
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
    return this.#ensure({ id: this.boardId(title), kind: "board", title });
  }

  thread(
    key: string,
    fields: Partial<
      Pick<Conversation, "host" | "channel" | "parent" | "title" | "opener" | "anchor" | "person" | "scope">
    >,
  ): Promise<Conversation> {
    return this.#ensure({ id: `${surfaceOf(fields.parent ?? this.surface)}:#${key}`, kind: "thread", ...fields });
  }

  isSubagents(id: string): boolean {
    return id.startsWith(subagentId(this.surface, ""));
  }

  /** It works within its parent's scope, and is as private as its parent. */
  subagent(job: string, parent: Conversation, fields: Pick<Conversation, "host" | "title">): Promise<Conversation> {
    const { id, person, scope } = parent;
    return this.#ensure({ id: subagentId(id, job), kind: "subagent", parent: id, person, scope, ...fields });
  }

  async get(id: string): Promise<Conversation | undefined> {
    const row = await this.#store.db.selectFrom("conversations").selectAll().where("id", "=", id).executeTakeFirst();
    return row && conversationIn(row);
  }

  async scopeOf(id: string): Promise<Scope> {
    return (await this.get(id))?.scope ?? {};
  }

  async inChannel(channel: string): Promise<Conversation | undefined> {
    return (await this.#list({ channel }))[0];
  }

  hostedBy(host: string): Promise<Conversation[]> {
    return this.#list({ host });
  }

  all(): Promise<Conversation[]> {
    return this.#list({ surface: this.surface });
  }

  /** Threads may be many thousands, and these are few. */
  allButThreads(): Promise<Conversation[]> {
    return this.#list({ surface: this.surface }, ["subagent", "thread"]);
  }

  onAnySurface(): Promise<Conversation[]> {
    return this.#list({});
  }

  async attach(id: string, channel: string | null): Promise<void> {
    await this.#store.db.updateTable("conversations").set({ channel }).where("id", "=", id).execute();
  }

  async change(id: string, fields: Partial<Pick<Conversation, "host" | "opener" | "anchor">>): Promise<void> {
    await this.#store.db.updateTable("conversations").set(fields).where("id", "=", id).execute();
  }

  async #ensure(fields: Partial<Conversation> & Pick<Conversation, "id" | "kind">): Promise<Conversation> {
    const known = await this.get(fields.id);
    if (known) return known;
    await this.#store.db
      .insertInto("conversations")
      .values({ ...fields, scope: JSON.stringify(fields.scope ?? {}), surface: surfaceOf(fields.id) })
      .onConflict((conflict) => conflict.column("id").doNothing())
      .execute();
    return this.#ensure(fields);
  }

  async #list(
    fields: { channel?: string; host?: string; surface?: string },
    leftOut = ["subagent"],
  ): Promise<Conversation[]> {
    const all = this.#store.db.selectFrom("conversations").selectAll().where("kind", "not in", leftOut);
    return (await all.where((row) => row.and(fields)).execute()).map(conversationIn);
  }
}

export function conversationIn({ surface, epoch, scope, ...row }: Selectable<Tables["conversations"]>): Conversation {
  return { ...row, kind: row.kind as Conversation["kind"], scope: JSON.parse(scope) };
}
