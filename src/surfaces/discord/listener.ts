import { type Client, DiscordjsError, Events, type Guild, type Message, type TextBasedChannel } from "discord.js";
import type { Core } from "../../core/core.ts";
import { onePerTick } from "../../lib/async.ts";
import { Loops } from "../../lib/loops.ts";
import { count } from "../../lib/text/words.ts";
import { DAY } from "../../lib/time.ts";
import { Setting } from "../../store/settings.ts";
import { absent, isRefusal } from "./client.ts";
import { Cursors, isAfter } from "./cursors.ts";
import { idAt, latest, messagesAfter } from "./history.ts";
import { isFromPerson } from "./reading.ts";
import type { Receiver } from "./receiver.ts";

/** What is still to do in one channel. */
interface Lane {
  channel: TextBasedChannel;
  events: (() => Promise<void>)[];
  /** The threads that wait for this channel's next step. */
  threads: Set<string>;
}

interface Parts {
  core: Core;
  guild: Guild;
  receiver: Receiver;
  ownerId: string;
}

interface Started extends Parts {
  loops: Loops;
  cursors: Cursors;
  /** Where a channel without a cursor starts: a first install answers no old history. */
  installedAt: string;
}

const EVERYWHERE = "catch-up";

/**
 * Hands each channel's messages to the receiver in order, with none left out. A fresh login replays nothing, so after
 * each one a channel's history is read before anything live. Events wait here until `start`.
 */
export class Listener {
  readonly #client: Client;
  readonly #lanes = new Map<string, Lane>();
  /** The channels that have been caught up since the last login. */
  #current = new Set<string>();
  #started: Started | undefined;
  readonly #beforeEvent = onePerTick();

  constructor(client: Client, guildId: string) {
    this.#client = client;
    const queue = (channel: TextBasedChannel | null, handle: (receiver: Receiver) => Promise<void>): void => {
      if (!channel || (!channel.isDMBased() && channel.guildId !== guildId)) return;
      this.#visit(channel, () => handle(this.#parts.receiver));
    };
    client.on(Events.MessageCreate, (message) => queue(message.channel, (receiver) => receiver.receive(message)));
    client.on(Events.MessageUpdate, (_, message) => queue(message.channel, (receiver) => receiver.edited(message)));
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
    client.on(Events.ShardReady, catchUpEverywhere);
    client.on(Events.GuildAvailable, catchUpEverywhere);
  }

  async start(parts: Parts): Promise<void> {
    const { core, guild } = parts;
    const installed = new Setting<string>(core.store, "discord.installedAt");
    const lastSeen = guild.channels.cache.map((channel) => (channel.isTextBased() && channel.lastMessageId) || "0");
    const installedAt = (await installed.get()) ?? latest(idAt(core.clock()), ...lastSeen);
    await installed.set(installedAt);
    const work = (key: string): Promise<void> => (key === EVERYWHERE ? this.#visitAll() : this.#work(key));
    const loops = new Loops(core.log, work, core.timers);
    this.#started = { ...parts, loops, cursors: new Cursors(core.store), installedAt };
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
    if (event) lane.events.push(event);
    this.#lanes.set(channel.id, lane);
    this.#started?.loops.wake(channel.id);
  }

  async #visitAll(): Promise<void> {
    const { core, guild, ownerId } = this.#parts;
    for (const channel of guild.channels.cache.values()) {
      if (channel.isTextBased() && channel.viewable) this.#visit(channel);
    }
    // A bot is not told of its direct conversations, so it asks for those of the people it knows.
    const conversations = await core.conversations.all();
    const { admins, members } = core.config.access;
    const people = [ownerId, ...admins.users, ...members.users, ...conversations.flatMap(({ person }) => person ?? [])];
    for (const person of new Set(people)) {
      const direct = await this.#client.users.createDM(person, { force: true }).catch(absent);
      if (direct?.lastMessageId) this.#visit(direct);
    }
    // A thread may have been written in and then archived. A mention opens one under any channel.
    for (const channel of [...guild.channels.cache.values()]) {
      const isUnused = channel.isTextBased() && !channel.lastMessageId;
      if (!("threads" in channel) || !channel.viewable || isUnused) continue;
      const archived = await channel.threads.fetchArchived({ limit: 100 }).catch(absent);
      for (const thread of archived?.threads.values() ?? []) this.#visit(thread);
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
      if (!current.has(id)) await this.#catchUp(lane.channel).catch(absent);
      current.add(id);
      const [event] = lane.events;
      if (!event || current !== this.#current) continue;
      await event().catch((error: unknown) => this.#skipIfHopeless(error));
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
    const { core, guild, receiver, cursors, installedAt } = this.#parts;
    const cursor = (await cursors.get(channel.id))?.message ?? installedAt;
    // A login renews this list alone. Any other channel's newest id may be from before it.
    const listed = guild.channels.cache.get(channel.id);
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
      await receiver.receive(message).catch((error: unknown) => this.#skipIfHopeless(error));
    }
    await this.#skip(stale);
  }

  async #skip(stale: Message[]): Promise<void> {
    const { core, receiver, cursors } = this.#parts;
    const last = stale.at(-1);
    if (!last) return;
    const skipped: Message[] = [];
    for (const message of stale.filter(isFromPerson)) if (await receiver.speakerOf(message)) skipped.push(message);
    const [first] = skipped;
    const conversation =
      first && (await (first.inGuild() ? receiver.conversationAt(last.channel) : receiver.openDirect(first)));
    const text = `Skipped ${count(skipped.length, "message")} from over 24 hours ago, when the bot was away. Send again what still matters.`;
    await core.store.transaction(async () => {
      if (conversation?.host) await core.outbox.say(`stale/${last.id}`, conversation.id, { text });
      await cursors.advance(last.channelId, last.id, first ? text : undefined);
    });
  }

  /** Discord's refusal, or a message in a shape that the code cannot read, would block the channel for ever. */
  #skipIfHopeless(error: unknown): void {
    const hopeless = isRefusal(error) || error instanceof DiscordjsError;
    if (!hopeless) throw error;
    this.#parts.core.log.error({ err: error }, "a message could not be read and was passed over");
  }
}
