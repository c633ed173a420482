import { ChannelType, type Client, RESTJSONErrorCodes, Routes, ThreadAutoArchiveDuration } from "discord.js";
import { COORDINATOR } from "../../config/names.ts";
import { anchorOf, type Conversation } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { Refused } from "../../core/outbox/transport.ts";
import { brief } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";
import { absent, hasCode, isRefusal } from "./errors.ts";
import type { Layout } from "./layout.ts";
import type { Membership } from "./membership.ts";

interface Destination {
  channel: string;
  /** The channel that holds the webhooks: a thread's parent. A direct message has none. */
  webhookChannel?: string;
}

const ANCHOR_PATIENCE = 5 * SECOND;

export function threadName(text: string): string {
  return brief(text, 100) || "Roundtable";
}

/** Finds the channel of a conversation, and opens it first if it has none yet. */
export class Destinations {
  readonly #core: Core;
  readonly #client: Client;
  readonly #membership: Membership;
  readonly #layout: Layout;

  constructor(core: Core, membership: Membership, layout: Layout) {
    this.#core = core;
    this.#client = membership.client;
    this.#membership = membership;
    this.#layout = layout;
  }

  async of(conversation: Conversation): Promise<Destination> {
    // While the bot is out of the server its posts wait, where Discord would refuse them.
    if (conversation.kind !== "direct") this.#membership.require();
    const channel = await this.#channelOf(conversation);
    if (conversation.kind === "direct") return { channel };
    if (conversation.kind !== "thread") return { channel, webhookChannel: channel };
    const thread = await this.#client.channels.fetch(channel);
    return { channel, webhookChannel: (thread?.isThread() && thread.parentId) || channel };
  }

  /** Asks Discord whether the bot is in the server, and throws if it is not. */
  async ensureMember(): Promise<void> {
    const guild = await this.#client.rest.get(Routes.guild(this.#membership.id)).catch(absent);
    if (!guild) throw new Error("The bot is not in the server.");
  }

  async #channelOf(conversation: Conversation): Promise<string> {
    const { conversations } = this.#core;
    const { id, kind, person } = conversation;
    if (kind === "home" || kind === "board") return this.#arrangedChannel(conversation);
    const known = conversation.channel ?? (await conversations.get(id))?.channel;
    if (known) return known;
    const opened = person ? (await this.#client.users.createDM(person)).id : await this.#openThread(conversation);
    if (!opened) return this.#arrangedChannel(await conversations.home(conversation.host ?? COORDINATOR));
    await conversations.attach(id, opened);
    return opened;
  }

  /** The layout makes these channels, and makes them again. */
  async #arrangedChannel({ id, channel, host, title }: Conversation): Promise<string> {
    const { cache } = this.#client.channels;
    if (channel && cache.has(channel)) return channel;
    await this.#layout.arranged();
    this.#membership.require();
    const made = (await this.#core.conversations.get(id))?.channel;
    if (made && cache.has(made)) return made;
    throw new Refused(
      `A message for ${host ?? title} was dropped, because it has no channel.`,
      "If it is archived, unarchive it. Otherwise run `roundtable doctor` to check the bot's permissions.",
    );
  }

  /**
   * A thread that the bot opens hangs on a post of its own and shares that post's id, so it is never opened twice.
   * Where Discord refuses it there is none, for good, and its posts go to the channel itself.
   */
  async #openThread({ id, parent, title }: Conversation): Promise<string | undefined> {
    const { conversations, outbox, store, log } = this.#core;
    const refused = new Setting<true>(store, `discord.inPlace/${id}`);
    if (await refused.get()) return undefined;
    if (!(await outbox.delivered(anchorOf(id), ANCHOR_PATIENCE))) {
      throw new Error("The post that the thread hangs on has not been sent yet.");
    }
    const [anchor] = await outbox.rowsOf(anchorOf(id));
    const home = parent ? (await conversations.get(parent))?.channel : undefined;
    const channel = home ? this.#client.channels.cache.get(home) : undefined;
    if (!anchor?.message || channel?.type !== ChannelType.GuildText) {
      throw new Refused(
        "A thread could not be opened, because its channel is gone or closed to the bot.",
        "Run `roundtable doctor` to check the bot's permissions.",
      );
    }
    if (channel.threads.cache.has(anchor.message)) return anchor.message;
    try {
      const autoArchiveDuration = ThreadAutoArchiveDuration.OneDay;
      await channel.threads.create({
        name: threadName(title ?? ""),
        startMessage: anchor.message,
        autoArchiveDuration,
      });
    } catch (error) {
      if (hasCode(error, RESTJSONErrorCodes.ThreadAlreadyCreatedForMessage)) return anchor.message;
      if (!isRefusal(error)) throw error;
      log.warn({ err: error }, `no thread could be opened in #${channel.name}, so its posts go to the channel`);
      await refused.set(true);
      return undefined;
    }
    return anchor.message;
  }
}
