import { ChannelType, type Client, RESTJSONErrorCodes, Routes, ThreadAutoArchiveDuration } from "discord.js";
import { COORDINATOR } from "../../config/names.ts";
import type { BoardPost } from "../../core/chat/board.ts";
import { anchorOf, type Conversation, SERVED } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { Refused } from "../../core/outbox/transport.ts";
import { SECOND } from "../../lib/time.ts";
import type { DiscordBoard } from "./board.ts";
import type { Starter } from "./board-openings.ts";
import { threadName } from "./channels.ts";
import { absent, hasCode, isRefusal } from "./errors.ts";
import type { Layout } from "./layout.ts";
import type { Membership } from "./membership.ts";
import { inPlace } from "./origins.ts";

export interface Destination {
  channel: string;
  /** The channel that holds the webhooks: a thread's parent. A direct message has none. */
  webhookChannel?: string;
  /** The title of the task whose messages stand here among others. */
  task?: string;
}

const ANCHOR_PATIENCE = 5 * SECOND;

/** Finds the channel of a conversation, and opens it first if it has none yet. */
export class Destinations {
  readonly #core: Core;
  readonly #client: Client;
  readonly #membership: Membership;
  readonly #layout: Layout;
  readonly #board: () => Promise<DiscordBoard>;

  constructor(core: Core, membership: Membership, layout: Layout, board: () => Promise<DiscordBoard>) {
    this.#board = board;
    this.#core = core;
    this.#client = membership.client;
    this.#membership = membership;
    this.#layout = layout;
  }

  async of(conversation: Conversation): Promise<Destination> {
    // While the bot is out of the server its posts wait, where Discord would refuse them.
    if (!conversation.person) this.#membership.require();
    const post = await this.#postOf(conversation);
    if (post) return this.#ofPost(post, conversation.title ?? "");
    const channel = await this.#channelOf(conversation);
    if (conversation.kind === "direct") return { channel };
    if (conversation.kind !== "thread") return { channel, webhookChannel: channel };
    const thread = await this.#client.channels.fetch(channel);
    return { channel, webhookChannel: (thread?.isThread() && thread.parentId) || channel };
  }

  /** A task's post is opened with its first message. Returns that message's id, if it has thereby been sent. */
  async begin(conversation: Conversation, starter: () => Promise<Starter>): Promise<string | undefined> {
    const post = conversation.channel ? undefined : await this.#postOf(conversation);
    if (!post || post.channel) return undefined;
    if (!conversation.person) this.#membership.require();
    return (await this.#board()).posts.open(conversation, await starter());
  }

  /** After a refusal, which can come before the event: whether a task's thread has been deleted or locked. */
  async hasMoved(conversation: Conversation): Promise<boolean> {
    const post = await this.#postOf(conversation);
    if (!post?.channel) return post !== undefined && conversation.channel !== null;
    return !(await (await this.#board()).posts.threadOf(post, true));
  }

  /** Asks Discord whether the bot is in the server, and throws if it is not. */
  async ensureMember(): Promise<void> {
    const guild = await this.#client.rest.get(Routes.guild(this.#membership.id)).catch(absent);
    if (!guild) throw new Error("The bot is not in the server.");
  }

  async #postOf({ id, kind, parent }: Conversation): Promise<BoardPost | undefined> {
    return kind === "thread" && parent ? this.#core.board.find("id", id) : undefined;
  }

  /** Never the host's own channel, which other people may see. */
  async #ofPost(post: BoardPost, task: string): Promise<Destination> {
    const thread = await (await this.#board()).posts.threadOf(post);
    if (thread) return { channel: thread.id, webhookChannel: thread.parentId ?? undefined };
    const parent = await this.#core.conversations.get(post.parent);
    if (!parent) throw new TypeError(`The post ${post.id} has no parent.`);
    return { ...(await this.of(parent)), task };
  }

  async #channelOf(conversation: Conversation): Promise<string> {
    const { conversations } = this.#core;
    const { id, kind, person } = conversation;
    if (kind === "home" || kind === "board") return this.#arrangedChannel(conversation);
    const known = conversation.channel ?? (await conversations.get(id))?.channel;
    if (known) return known;
    if (conversation.anchor) return this.#threadAt(conversation, conversation.anchor);
    const opened = person ? (await this.#client.users.createDM(person)).id : await this.#openThread(conversation);
    if (!opened) return this.#arrangedChannel(await conversations.home(conversation.host ?? COORDINATOR));
    await conversations.attach(id, opened);
    return opened;
  }

  /** In one of an agent's channels, a thread on the message that called it. Where there can be none, the channel itself. */
  async #threadAt({ id, opener, title }: Conversation, anchor: string): Promise<string> {
    const { conversations, store, secrets } = this.#core;
    const refused = inPlace(store, id);
    if (opener !== SERVED || (await refused.get())) return anchor;
    const message = id.slice(conversations.threadId("").length);
    const body = {
      name: threadName(secrets.redact(title ?? "")),
      auto_archive_duration: ThreadAutoArchiveDuration.OneDay,
    };
    try {
      await this.#client.rest.post(Routes.threads(anchor, message), { body });
    } catch (error) {
      if (!isRefusal(error)) throw error;
      if (!hasCode(error, RESTJSONErrorCodes.ThreadAlreadyCreatedForMessage))
        return refused.set(true).then(() => anchor);
    }
    await conversations.attach(id, message);
    return message;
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
    const refused = inPlace(store, id);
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
