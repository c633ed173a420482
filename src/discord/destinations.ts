import { ChannelType, type Client, RESTJSONErrorCodes, ThreadAutoArchiveDuration } from "discord.js";
import { SECOND } from "../runtime/time.ts";
import { cut, oneLine } from "../text/words.ts";
import { anchorOf, type Conversation } from "../turns/conversations.ts";
import type { Core } from "../turns/core.ts";
import { Refused } from "../turns/transport.ts";
import { hasCode } from "./client.ts";
import type { Layout } from "./layout.ts";

export interface Destination {
  channel: string;
  /** The channel that holds the webhooks: a thread's parent. A direct message has none. */
  webhookChannel?: string;
}

const ANCHOR_PATIENCE = 5 * SECOND;

export function threadName(text: string): string {
  return cut(oneLine(text), 100) || "Roundtable";
}

/** Finds the channel of a conversation, and opens it first if it has none yet. */
export class Destinations {
  readonly #core: Core;
  readonly #client: Client;
  readonly #layout: Layout;

  constructor(core: Core, client: Client, layout: Layout) {
    this.#core = core;
    this.#client = client;
    this.#layout = layout;
  }

  async of(conversation: Conversation): Promise<Destination> {
    const channel = await this.#channelOf(conversation);
    if (conversation.kind === "direct") return { channel };
    if (conversation.kind !== "thread") return { channel, webhookChannel: channel };
    const thread = await this.#client.channels.fetch(channel);
    return { channel, webhookChannel: (thread?.isThread() && thread.parentId) || channel };
  }

  async #channelOf(conversation: Conversation): Promise<string> {
    const { conversations } = this.#core;
    const { id, kind, person } = conversation;
    const exists = (channel: string | null | undefined): channel is string =>
      typeof channel === "string" &&
      (kind === "direct" || kind === "thread" || this.#client.channels.cache.has(channel));
    if (exists(conversation.channel)) return conversation.channel;
    if (kind === "home" || kind === "board") await this.#layout.arranged();
    const stored = (await conversations.get(id))?.channel;
    if (exists(stored)) return stored;

    let opened: string | undefined;
    if (person) opened = (await this.#client.users.createDM(person)).id;
    if (kind === "thread") opened = await this.#openThread(conversation);
    if (!opened) {
      const name = conversation.host ?? conversation.title;
      throw new Refused(
        `A message for ${name} was dropped, because its channel is gone.`,
        "Unarchive it to get a new one.",
      );
    }
    await conversations.attach(id, opened);
    return opened;
  }

  /** A thread that the bot opens hangs on a post of its own and shares that post's id, so it is never opened twice. */
  async #openThread({ id, parent, title }: Conversation): Promise<string | undefined> {
    const { conversations, outbox } = this.#core;
    await this.#anchored(id);
    const [anchor] = await outbox.rowsOf(anchorOf(id));
    const home = parent ? (await conversations.get(parent))?.channel : undefined;
    const channel = home ? this.#client.channels.cache.get(home) : undefined;
    if (!anchor?.message || channel?.type !== ChannelType.GuildText) return undefined;
    try {
      const autoArchiveDuration = ThreadAutoArchiveDuration.OneDay;
      await channel.threads.create({
        name: threadName(title ?? ""),
        startMessage: anchor.message,
        autoArchiveDuration,
      });
    } catch (error) {
      if (!hasCode(error, RESTJSONErrorCodes.ThreadAlreadyCreatedForMessage)) throw error;
    }
    return anchor.message;
  }

  async #anchored(thread: string): Promise<void> {
    if (!(await this.#core.outbox.delivered(anchorOf(thread), ANCHOR_PATIENCE))) {
      throw new Error("The post that the thread hangs on has not been sent yet.");
    }
  }
}
