import {
  type AnyThreadChannel,
  ChannelType,
  DiscordjsError,
  Events,
  type GuildBasedChannel,
  type Message,
  type TextBasedChannel,
} from "discord.js";
import type { Core } from "../../core/core.ts";
import { onePerTick } from "../../lib/async.ts";
import { Loops } from "../../lib/loops.ts";
import { explain, isBug } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { count } from "../../lib/text/words.ts";
import { DAY } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";
import { Cursors } from "./cursors.ts";
import { absent, isRefusal } from "./errors.ts";
import { idAt, isAfter, latest, messagesAfter } from "./history.ts";
import type { Membership } from "./membership.ts";
import { isFromPerson } from "./reading.ts";
import type { Receiver } from "./receiver.ts";
import { UnlistedChannels } from "./unlisted.ts";
import { isHidden } from "./visibility.ts";

/** What is still to do in one channel. */
interface Lane {
  channel: TextBasedChannel;
  events: (() => Promise<void>)[];
  /** The threads that wait for this channel's next step. */
  threads: Set<string>;
}

interface Parts {
  core: Core;
  receiver: Receiver;
  ownerId: string;
}

interface Started extends Parts {
  loops: Loops;
  cursors: Cursors;
  unlisted: UnlistedChannels;
  /** Where a channel without a cursor starts: a first install answers no old history. */
  installedAt: string;
}

const EVERYWHERE = "catch-up";

/**
 * Hands each channel's messages to the receiver in order, with none left out. A fresh login replays nothing, so after
 * each one a channel's history is read before anything live. Events wait here until `start`.
 */
export class Listener {
  readonly #membership: Membership;
  readonly #lanes = new Map<string, Lane>();
  /** The channels that have been caught up since the last login. */
  #current = new Set<string>();
  /** The channels that the bot could not view when it last looked, and those that it has regained and not yet read. */
  #hidden = new Set<string>();
  readonly #regained = new Set<string>();
  #started: Started | undefined;
  readonly #beforeEvent = onePerTick();

  constructor(membership: Membership) {
    const { client, id: guildId } = membership;
    this.#membership = membership;
    const queue = (channel: TextBasedChannel | null, handle: (receiver: Receiver) => Promise<void>): void => {
      if (!channel || (!channel.isDMBased() && channel.guildId !== guildId)) return;
      // A channel that is gone has nothing to answer. After a kick, the catch-up reads what is passed over here.
      this.#visit(channel, async () => {
        if (client.channels.cache.has(channel.id)) await handle(this.#parts.receiver);
      });
    };
    client.on(Events.MessageCreate, (message) => queue(message.channel, (receiver) => receiver.receive(message, true)));
    client.on(Events.MessageUpdate, (_, message) => {
      // Each update of an agent's draft comes back here.
      if (!message.webhookId) queue(message.channel, (receiver) => receiver.edited(message));
    });
    client.on(Events.MessageDelete, ({ channel, id }) => queue(channel, (receiver) => receiver.deleted(id)));
    client.on(Events.MessageBulkDelete, (messages, channel) => {
      for (const id of messages.keys()) queue(channel, (receiver) => receiver.deleted(id));
    });
    // A channel that was made during this login has no history that could have been missed.
    client.on(Events.ChannelCreate, ({ id }) => this.#current.add(id));
    client.on(Events.Raw, ({ t: event }: { t?: string }) => {
      if (event === "READY") this.#current = new Set();
    });
    // Only now are the channels' newest ids known again, so a catch-up since READY may have been misled.
    const catchUpEverywhere = (): void => {
      this.#current = new Set();
      this.#started?.loops.wake(EVERYWHERE);
    };
    membership.on("renewed", () => {
      this.#findRegained();
      catchUpEverywhere();
    });
    // Nothing is heard of a channel while it is hidden.
    for (const event of [
      Events.ChannelCreate,
      Events.ChannelUpdate,
      Events.GuildRoleUpdate,
      Events.GuildMemberUpdate,
    ] as const) {
      client.on(event, () => this.#findRegained() && catchUpEverywhere());
    }
    // A private thread is first heard of when the bot is added to it, and a forum post's starter may have come first.
    client.on(Events.ThreadCreate, (thread) => {
      const mayHavePast = thread.type === ChannelType.PrivateThread || thread.parent?.isThreadOnly();
      if (mayHavePast && thread.guildId === guildId) this.#visit(thread);
    });
  }

  async start(parts: Parts): Promise<void> {
    const { core } = parts;
    const guild = this.#membership.require();
    const installed = new Setting<string>(core.store, "discord.installedAt");
    const lastSeen = guild.channels.cache.map((channel) => (channel.isTextBased() && channel.lastMessageId) || "0");
    const installedAt = (await installed.get()) ?? latest(idAt(core.clock()), ...lastSeen);
    await installed.set(installedAt);
    const work = (key: string): Promise<void> => (key === EVERYWHERE ? this.#visitAll() : this.#work(key));
    const loops = new Loops(core.log, work, core.timers);
    this.#started = {
      ...parts,
      loops,
      cursors: new Cursors(core.store),
      unlisted: new UnlistedChannels(core, guild.client),
      installedAt,
    };
    for (const channel of [...this.#lanes.keys(), EVERYWHERE]) loops.wake(channel);
  }

  get busy(): boolean {
    return this.#started?.loops.busy ?? true;
  }

  /** What has not been handled is read from history at the next start. */
  async close(): Promise<void> {
    await this.#started?.loops.close();
  }

  get #parts(): Started {
    if (!this.#started) throw new Error("The listener has not been started.");
    return this.#started;
  }

  #visit(channel: TextBasedChannel, event?: () => Promise<void>): void {
    const lane = this.#lanes.get(channel.id) ?? { channel, events: [], threads: new Set() };
    lane.channel = channel;
    if (event) lane.events.push(event);
    this.#lanes.set(channel.id, lane);
    this.#started?.loops.wake(channel.id);
  }

  /** Returns whether the bot can view a channel again. */
  #findRegained(): boolean {
    const channels = this.#membership.guild?.channels.cache.filter((channel) => !channel.isThread());
    if (!channels) return false;
    const hidden = new Set(channels.filter(isHidden).keys());
    const regained = [...this.#hidden.difference(hidden)].filter((id) => {
      const channel = channels.get(id);
      return channel?.isTextBased() || channel?.isThreadOnly();
    });
    this.#hidden = hidden;
    for (const id of regained) this.#regained.add(id);
    return regained.length > 0;
  }

  async #visitAll(): Promise<void> {
    const { unlisted, cursors, ownerId } = this.#parts;
    const { guild } = this.#membership;
    const regained = new Set(this.#regained);
    // Threads that were begun in a hidden channel are not listed yet.
    if (regained.size > 0) await guild?.channels.fetchActiveThreads().catch(absent);
    const visible = [...(guild?.channels.cache.values() ?? [])].filter((channel) => !isHidden(channel));
    // A forum may have a thousand open posts, of which few hold anything new.
    const visit = async (channels: GuildBasedChannel[]): Promise<void> => {
      const posts: AnyThreadChannel[] = [];
      for (const channel of channels) {
        if (channel.type === ChannelType.PublicThread) posts.push(channel);
        else if (channel.isTextBased()) this.#visit(channel);
      }
      for (const post of await cursors.behind(posts)) this.#visit(post);
    };
    await visit(visible);
    const direct = async (): Promise<void> => {
      for await (const channel of unlisted.directChannels(ownerId)) if (channel.lastMessageId) this.#visit(channel);
    };
    // A thread may have been written in and then archived. A mention opens one under any channel.
    const archived = async (): Promise<void> => {
      for (const channel of visible) {
        const mayHaveThreads = !channel.isTextBased() || channel.lastMessageId || regained.has(channel.id);
        if (mayHaveThreads) await visit(await Array.fromAsync(unlisted.archivedThreads(channel)));
        if (!channel.isTextBased() && regained.has(channel.id)) this.#regained.delete(channel.id);
      }
    };
    for (const outcome of await Promise.allSettled([direct(), archived()])) {
      if (outcome.status === "rejected") throw outcome.reason;
    }
  }

  /** An event leaves its lane only once it is handled, so a failure delays the channel and loses nothing. */
  async #work(id: string): Promise<void> {
    const lane = this.#lanes.get(id);
    if (!lane) return;
    // A fresh login can come during any step, and an event from after it must not move the cursor past the gap.
    while (lane.events.length > 0 || !this.#current.has(id)) {
      await this.#beforeEvent();
      if (await this.#waitsForParent(lane.channel)) return;
      const current = this.#current;
      if (!current.has(id)) await this.#catchUp(lane.channel).catch(absent).catch(this.#skipIfHopeless(id));
      current.add(id);
      const [event] = lane.events;
      if (!event || current !== this.#current) continue;
      await event().catch(this.#skipIfHopeless(id));
      lane.events.shift();
      this.#wakeThreads(lane);
    }
    this.#lanes.delete(id);
    this.#wakeThreads(lane);
  }

  /** A thread shares the id of the message that it hangs on, which may be the mention that begins its conversation. */
  async #waitsForParent(channel: TextBasedChannel): Promise<boolean> {
    const id = channel.isThread() ? channel.parentId : null;
    if (!id || !this.#lanes.has(id)) return false;
    const cursor = await this.#parts.cursors.get(id);
    const parent = this.#lanes.get(id);
    if (!parent || (cursor && !isAfter(channel.id, cursor.message))) return false;
    parent.threads.add(channel.id);
    return true;
  }

  #wakeThreads({ threads }: Lane): void {
    for (const id of threads) this.#parts.loops.wake(id);
    threads.clear();
  }

  async #catchUp(channel: TextBasedChannel): Promise<void> {
    const { core, receiver, cursors, unlisted, installedAt } = this.#parts;
    const { guild } = this.#membership;
    if (!channel.isDMBased() && !guild) return;
    if (channel.isThread()) await unlisted.noteThread(channel);
    const cursor = (await cursors.get(channel.id))?.message ?? installedAt;
    // A login renews this list alone. Any other channel's newest id may be from before it.
    const listed = this.#regained.has(channel.id) ? undefined : guild?.channels.cache.get(channel.id);
    if (listed?.isTextBased() && !isAfter(listed.lastMessageId ?? "0", cursor)) return;

    const oldest = core.clock() - DAY;
    const conversation = await receiver.conversationAt(channel);
    const start = conversation || channel.isDMBased() ? cursor : latest(cursor, idAt(oldest));
    const history = messagesAfter(start, async (query) => [...(await channel.messages.fetch(query)).values()]);
    const stale: Message[] = [];
    for await (const message of history) {
      if (message.createdTimestamp < oldest) {
        stale.push(message);
        continue;
      }
      await this.#skip(stale.splice(0));
      await receiver.receive(message).catch(this.#skipIfHopeless(channel.id));
    }
    await this.#skip(stale);
    this.#regained.delete(channel.id);
  }

  async #skip(stale: Message[]): Promise<void> {
    const { core, receiver, cursors } = this.#parts;
    const last = stale.at(-1);
    if (!last) return;
    const skipped: Message[] = [];
    for (const message of stale.filter(isFromPerson)) if (await receiver.speakerOf(message)) skipped.push(message);
    const [first] = skipped;
    const conversation =
      first &&
      (await (first.inGuild()
        ? receiver.conversationAt(last.channel)
        : receiver.openDirect(first.author.id, first.channelId)));
    const text = `Skipped ${count(skipped.length, "message")} from over 24 hours ago, when the bot was away. Send again what still matters.`;
    await core.store.transaction(async () => {
      if (conversation?.host) await core.outbox.say(`stale/${last.id}`, conversation.id, { text });
      await cursors.advance(last.channelId, last.id, first ? text : undefined);
    });
  }

  /** Discord's refusal, or a message in a shape that the code cannot read, would block the channel for ever. */
  #skipIfHopeless(channel: string): (error: unknown) => Promise<void> {
    const { log, alerts } = this.#parts.core;
    return async (error) => {
      const isOurFault = isBug(error) || error instanceof DiscordjsError;
      if (!isOurFault && !isRefusal(error)) throw error;
      log.error({ err: error, channel }, "a message could not be read and was passed over");
      if (!isOurFault) return;
      const text = `A message in <#${channel}> was passed over, because of a fault in the bot: ${plain(explain(error))}\nIf it waits for an answer, it has to be sent again. The bot's log has the details.`;
      await alerts.daily(`unread/${channel}`, text);
    };
  }
}
