import {
  type APIMessage,
  ChannelType,
  type Client,
  type Collection,
  Events,
  type FetchMessagesOptions,
  type GuildBasedChannel,
  type GuildMember,
  LimitedCollection,
  type Message,
  type PermissionsString,
  RESTJSONErrorCodes,
  Routes,
  type TextBasedChannel,
} from "discord.js";
import { COORDINATOR, DASHBOARD } from "../../config/names.ts";
import type { Config } from "../../config/schema.ts";
import { type Conversation, Conversations } from "../../core/chat/conversations.ts";
import type { ChatMessage, Place, Range, ReadMessage, Revision, Surface } from "../../core/chat/surface.ts";
import { isOpenTo } from "../../core/team/team.ts";
import { type Person, reaches, type Speaker, tierOf, triggerOf } from "../../lib/access.ts";
import { lazy } from "../../lib/async.ts";
import { simplifyMarkdown } from "../../lib/text/markdown.ts";
import { splitMessage } from "../../lib/text/split.ts";
import { cut } from "../../lib/text/words.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import type { Store } from "../../store/store.ts";
import { evenIfArchived } from "./channels.ts";
import { Cursors } from "./cursors.ts";
import { Directory } from "./directory.ts";
import { absent, hasCode } from "./errors.ts";
import { forumId } from "./forum.ts";
import { earliest, idAt, isAfter } from "./history.ts";
import { channelsOf, conversationBehind, inPlace, originsOf } from "./origins.ts";
import { botMay } from "./permissions.ts";
import { placesIn, usableChannel } from "./places.ts";
import { asChatMessage, asRemark, isFromPerson, isOwnPost, replyTarget, revisionOf } from "./reading.ts";
import { type RetryParts, withRetries } from "./retry.ts";
import type { ServerInfo } from "./server-info.ts";

type History = Collection<string, Message>;

/** Of Discord's 2000 characters, the rest is kept for a ping and a footer. */
const LONGEST_TEXT = 1850;
const SPARE_REQUESTS = 20;
const MOST_WATCHED = 10_000;
/** How long a read is tried again: where a message or a go-ahead hangs on it, and where an agent can be told. */
const TURN_PATIENCE = 10 * MINUTE;
const TOOL_PATIENCE = 15 * SECOND;
const READING: PermissionsString[] = ["ViewChannel", "ReadMessageHistory"];
const HOURGLASS = encodeURIComponent("⏳");

/** The server as turns see it. It needs only REST, so it also serves worker processes, which have no gateway. */
export class DiscordSurface implements Surface {
  readonly name = "discord";
  readonly can = { edit: true, openThreads: true, showBoards: true, ask: true, react: true };
  readonly shows = "Discord shows your Markdown, but no LaTeX, HTML or wide tables.";
  readonly isAfter = isAfter;
  readonly #client: Client;
  readonly #config: Config;
  readonly #server: ServerInfo;
  readonly #cursors: Cursors;
  readonly #conversations: Conversations;
  readonly #stored: { store: Store; conversations: Conversations };
  readonly #retryParts: RetryParts;
  readonly #directory: Directory;
  /** The messages that were read during this login. The gateway tells of any change to those. */
  readonly #watched = new LimitedCollection<string, true>({ maxSize: MOST_WATCHED });

  constructor(client: Client, config: Config, store: Store, server: ServerInfo, retryParts: RetryParts) {
    this.#client = client;
    this.#config = config;
    this.#server = server;
    this.#retryParts = retryParts;
    client.on(Events.ShardReconnecting, () => this.#watched.clear());
    client.on(Events.GuildCreate, () => this.#watched.clear());
    client.on(Events.GuildAvailable, () => this.#watched.clear());
    this.#cursors = new Cursors(store);
    this.#conversations = new Conversations(store, this.name);
    this.#stored = { store, conversations: this.#conversations };
    this.#directory = new Directory(client, server.guild, this.#conversations, config.triggers);
  }

  async owner(): Promise<Person> {
    return this.#server.owner;
  }

  /** Discord is asked for the person's roles only if they can make a difference, and did not come with an interaction. */
  async admit(person: Person, signal?: AbortSignal, knownRoles?: string[]): Promise<Speaker | undefined> {
    const { access, owner, triggers } = this.#config;
    const trigger = triggerOf(person.id);
    if (trigger) return triggers[trigger] && { ...person, tier: triggers[trigger].tier };
    const ownerId = this.#server.owner.id;
    const byId = tierOf(access, ownerId, person.id, undefined);
    const atBest = tierOf(access, ownerId, person.id, [...access.admins.roles, ...access.members.roles]);
    const roles = byId === atBest ? undefined : (knownRoles ?? (await this.#rolesOf(person.id, signal)));
    const tier = tierOf(access, ownerId, person.id, roles);
    return tier && { id: person.id, name: (tier === "owner" && owner.name) || person.name, tier };
  }

  /** A channel that is not made yet will be as visible as the entry channel. A task's post is as its origin is. */
  async canSee(person: Speaker, conversation: Conversation): Promise<boolean> {
    if (!(await this.#isOpen(person, conversation))) return false;
    const post = (await originsOf(this.#stored, [conversation])).get(conversation.id);
    if (post?.origin.person) return post.origin.person === person.id;
    if (post) {
      const seesForum = () => this.#retry(TOOL_PATIENCE, () => this.#forumAllows(person, ["ViewChannel"]));
      return (await this.canSee(person, post.origin)) && (!post.inForum || seesForum());
    }
    const id = conversation.channel ?? (await this.#conversations.home(COORDINATOR)).channel;
    return this.#retry(TOOL_PATIENCE, async () => {
      const channel = id ? await this.#directory.channel(id) : undefined;
      return channel !== undefined && this.#directory.allows(person, channel, ["ViewChannel"]);
    });
  }

  /** A task's post counts as its origin, so that none is asked of Discord. */
  async searchable(person: Speaker, conversations: Conversation[], asked: Conversation): Promise<Conversation[]> {
    const posts = await originsOf(this.#stored, [...conversations, asked]);
    const originOf = (conversation: Conversation): Conversation => posts.get(conversation.id)?.origin ?? conversation;
    const here = originOf(asked);
    const member = lazy(() => this.#directory.member(person.id));
    const isOpen = async ({ id, kind, channel: channelId }: Conversation): Promise<boolean> => {
      if (kind === "direct") return id === here.id;
      const channel =
        channelId && this.#conversations.isOurs(id) ? await this.#directory.channel(channelId) : undefined;
      if (!channel || (channel.type === ChannelType.PrivateThread && id !== here.id)) return false;
      return this.#directory.allows(person, channel, READING, member);
    };
    const places = [...new Map(conversations.map(originOf).map((place) => [place.id, place])).values()];
    const inForum = ({ id }: Conversation): boolean => posts.get(id)?.inForum ?? false;
    return this.#retry(TOOL_PATIENCE, async () => {
      const verdicts = await Promise.all(places.map(isOpen));
      const open = new Set(places.filter((_, index) => verdicts[index]).map(({ id }) => id));
      const readsForum = conversations.some(inForum) && (await this.#forumAllows(person, READING, member));
      const closed = new Set<string | null>();
      for (const host of new Set(conversations.map((each) => each.host)))
        if (!(await this.#isOpen(person, { host }))) closed.add(host);
      return conversations.filter(
        (each) => open.has(originOf(each).id) && !closed.has(each.host) && (readsForum || !inForum(each)),
      );
    });
  }

  async changeTo(conversation: Conversation, id: string): Promise<{ text?: string } | undefined> {
    const changeIn = async (channel: string | null | undefined): Promise<Message | "deleted" | undefined> => {
      const found = await this.#directory.textChannel(channel);
      return found && this.#changed(holderOf(found, id), id);
    };
    const { own, around } = await channelsOf(this.#stored, conversation);
    let changed = await changeIn(own ?? around);
    // It may have been written while the post was locked.
    if (changed === "deleted" && own && around) changed = await changeIn(around);
    if (changed === "deleted") return {};
    // Where only people talk, a message is kept with all that it shows.
    if (changed && !conversation.host) return { text: asChatMessage(changed).text };
    return changed && isFromPerson(changed) ? { text: changed.cleanContent } : undefined;
  }

  async unchanged({ channel, host }: Conversation, messages: string[]): Promise<string[]> {
    if (!channel) return [];
    // Cards and notices lie among them.
    const limit = String(Math.min(100, 4 * messages.length));
    const query = new URLSearchParams({ after: String(BigInt(earliest(...messages)) - 1n), limit });
    const page = await this.#client.rest.get(Routes.channelMessages(channel), { query }).catch(absent);
    return ((page ?? []) as APIMessage[]).flatMap(({ id, author, edited_timestamp }) =>
      messages.includes(id) && ((host && author.bot) || !edited_timestamp) ? id : [],
    );
  }

  placesIn(id: string): ReturnType<NonNullable<Surface["placesIn"]>> {
    return this.#retry(TOOL_PATIENCE, async () => {
      const channel = await this.#directory.channel(id);
      return channel && READING.every((needed) => botMay(channel, needed)) ? placesIn(channel) : undefined;
    });
  }

  async pastOf(channel: string, before?: string): ReturnType<NonNullable<Surface["pastOf"]>> {
    const page = await this.#page(channel, { before, cache: false });
    // An empty page would pass for the channel's beginning.
    if (!page) throw new Error(`The channel ${channel} cannot be read.`);
    const remarks = [...page.values()].filter((each) => !each.system && !this.isOwn(each)).map(asRemark);
    return { remarks, newest: page.firstKey(), oldest: page.lastKey(), isLast: page.size < 100 };
  }

  linkTo({ kind, channel }: Conversation, message?: string): string | undefined {
    if (!channel) return undefined;
    // A mention that opened a thread has the thread's id, and is shown at its top.
    const path = [kind === "direct" ? "@me" : this.#server.guild, channel, message !== channel && message];
    return `https://discord.com/channels/${path.filter(Boolean).join("/")}`;
  }

  async channelNamed(name: string): Promise<string | undefined> {
    return (await this.#retry(TOOL_PATIENCE, () => this.#directory.channelNamed(name)))?.id;
  }

  async read(person: Speaker, written: string, range: Range): Promise<ReadMessage[]> {
    const { limit, around, since = 0, before, upTo } = range;
    if (around && !/^\d+$/.test(around)) throw new Error("around is the id of a message, which is a number.");
    const query = around ? { around } : { before: upTo ?? (before === undefined ? undefined : idAt(before)) };
    const messages = await this.#retry(TOOL_PATIENCE, async () => {
      const channel = await this.#directory.channelNamed(written);
      if (!channel?.isTextBased()) return undefined;
      const isAllowed =
        (await this.#directory.allows(person, channel, READING)) && (await this.#isOpenAt(person, channel));
      return isAllowed ? channel.messages.fetch({ ...query, limit, cache: false }) : undefined;
    });
    if (!messages) throw new Error(`Refused: there is no channel "${cut(written, 100)}" that ${person.name} can see.`);
    return [...messages.values()]
      .reverse()
      .map((each) => this.#asRead(each))
      .filter(({ at }) => at >= since);
  }

  async leadUp(id: string, before: string, limit: number, signal: AbortSignal): Promise<ReadMessage[]> {
    const read = async (): Promise<ReadMessage[]> => {
      const channel = await this.#directory.textChannel(id);
      // Nothing comes before the first message of a forum's post.
      if (!channel || before === id) return [];
      const messages = [
        ...((await channel.messages.fetch({ before, limit, cache: false }).catch(absent))?.values() ?? []),
      ];
      const hangsOnOne = channel.isThread() && messages.length < limit && !messages.some((each) => each.id === id);
      const holder = hangsOnOne ? await this.#directory.textChannel(channel.parentId) : undefined;
      const starter = await holder?.messages.fetch(id).catch(absent);
      return [...messages, starter].flatMap((each) => (each && !each.system ? this.#asRead(each) : [])).reverse();
    };
    return this.#retry(TURN_PATIENCE, read, signal);
  }

  channelFor(person: Speaker, written: string, use: "post" | "serve"): Promise<Place> {
    return this.#retry(TOOL_PATIENCE, () => usableChannel(this.#directory, person, written, use));
  }

  isOwn(message: Message): boolean {
    return isOwnPost(message, this.#server);
  }

  async unheard(channel: string): Promise<string | undefined> {
    return (await this.#cursors.get(channel))?.unheard ?? undefined;
  }

  /** For a task whose messages stand in place, that is all but the replies to other conversations' messages. */
  async writtenAfter(conversation: Conversation, after: string, signal?: AbortSignal): Promise<ChatMessage[]> {
    const { own, around } = await channelsOf(this.#stored, conversation);
    const messages = [...((await this.#page(own, { after }, signal))?.values() ?? [])];
    const outside = around ? await this.#page(around, { after }, signal) : undefined;
    const isInPlace = around && (await this.#isInPlace(own, signal));
    for (const message of outside?.values() ?? []) {
      const answered = await conversationBehind(this.#stored, replyTarget(message));
      if (answered ? answered === conversation.id : isInPlace) messages.push(message);
    }
    return messages.map(asChatMessage);
  }

  /** The receiver calls this for each message that it reads. */
  watch(message: string): void {
    this.#watched.set(message, true);
  }

  async reread(channel: string, id: string, signal?: AbortSignal): Promise<Revision | "deleted" | undefined> {
    if (this.#watched.has(id)) return undefined;
    const read = async (): Promise<Revision | "deleted" | undefined> => {
      const changed = await this.#changed(channel, id);
      return changed && changed !== "deleted" ? revisionOf(changed) : changed;
    };
    return this.#retry(TURN_PATIENCE, read, signal);
  }

  async isDeleted({ channel }: Conversation): Promise<boolean> {
    if (!channel) return false;
    return this.#retry(TOOL_PATIENCE, () => this.#client.rest.get(Routes.channel(channel))).then(
      () => false,
      (error: unknown) => hasCode(error, RESTJSONErrorCodes.UnknownChannel),
    );
  }

  async lastOwnPost(
    { channel }: Pick<Conversation, "channel">,
    between: { after: number; before: number },
  ): Promise<{ id: string; at: number } | undefined> {
    for (let before: string | undefined = idAt(between.before); ; ) {
      const page: History | undefined = (await this.#page(channel, { before }))?.filter(
        ({ createdTimestamp }) => createdTimestamp > between.after,
      );
      const own = page?.find(
        (message) => isOwnPost(message, this.#server) && message.createdTimestamp < between.before,
      );
      if (own) return { id: own.id, at: own.createdTimestamp };
      if (page?.size !== 100) return undefined;
      before = page.lastKey();
    }
  }

  async markWaiting(channel: string, message: string, waiting: boolean): Promise<void> {
    const found = await this.#directory.textChannel(channel);
    if (!found) return;
    // Refusals count towards a ban by Discord, so one that can be foreseen is not asked for.
    const isDenied = this.#client.isReady() && !found.isDMBased() && !botMay(found, "AddReactions");
    if (waiting && isDenied) return;
    const { rest } = this.#client;
    const route = Routes.channelMessageOwnReaction(channel, message, HOURGLASS);
    await (waiting ? rest.put(route) : evenIfArchived(rest, channel, () => rest.delete(route))).catch(absent);
  }

  async typing(conversation: Conversation): Promise<void> {
    const { own, around } = await channelsOf(this.#stored, conversation);
    const isInPlace =
      around && (own ? await this.#isInPlace(own) : await inPlace(this.#stored.store, conversation.id).get());
    const channel = isInPlace ? around : (own ?? conversation.anchor);
    const { rest } = this.#client;
    // Near Discord's limit for the whole bot, typing would hold up requests that matter and show after its turn.
    const crowded = rest.globalRemaining < SPARE_REQUESTS && Date.now() < rest.globalReset;
    if (channel && !crowded) await rest.post(Routes.channelTyping(channel));
  }

  async paginate(text: string): Promise<string[]> {
    const shown = text.includes("|") ? (await import("../../lib/text/tables.ts")).alignTables(text) : text;
    return splitMessage(simplifyMarkdown(shown), LONGEST_TEXT);
  }

  #retry<T>(patience: number, read: () => Promise<T>, signal?: AbortSignal): Promise<T> {
    return withRetries(this.#retryParts, read, patience, signal);
  }

  #asRead(message: Message): ReadMessage & { at: number } {
    return { ...asRemark(message), own: this.isOwn(message) };
  }

  /** Discord's permissions do not settle this: an administrator of the server sees every channel. */
  async #isOpen(person: Speaker, { host }: Pick<Conversation, "host">): Promise<boolean> {
    return !host || person.tier === "owner" || isOpenTo(this.#stored.store, person, host);
  }

  async #isOpenAt(person: Speaker, channel: GuildBasedChannel): Promise<boolean> {
    const { conversations } = this.#stored;
    const conversation =
      (await conversations.inChannel(channel.id)) ?? (await conversations.inChannel(channel.parentId ?? ""));
    if (conversation?.id === conversations.boardId(DASHBOARD)) return reaches(person.tier, "admin");
    return !conversation || this.#isOpen(person, conversation);
  }

  async #isInPlace(own: string | null, signal?: AbortSignal): Promise<boolean> {
    const thread = await this.#retry(TOOL_PATIENCE, () => this.#directory.textChannel(own), signal);
    return !thread?.isThread() || thread.locked === true;
  }

  /** People may have closed the forum further than the channels in which its projects began. */
  async #forumAllows(
    person: Person,
    needed: PermissionsString[],
    member?: () => Promise<GuildMember | undefined>,
  ): Promise<boolean> {
    const id = await forumId(this.#conversations);
    const forum = id ? await this.#directory.channel(id) : undefined;
    return forum !== undefined && this.#directory.allows(person, forum, needed, member);
  }

  async #rolesOf(id: string, signal?: AbortSignal): Promise<string[] | undefined> {
    const member = await this.#retry(TURN_PATIENCE, () => this.#directory.member(id), signal);
    return member && [...member.roles.cache.keys()];
  }

  /** The message, if it has ever been edited. */
  async #changed(channel: string, id: string): Promise<Message | "deleted" | undefined> {
    try {
      const message = await (await this.#directory.textChannel(channel))?.messages.fetch(id);
      return message?.editedTimestamp ? message : undefined;
    } catch (error) {
      return hasCode(error, RESTJSONErrorCodes.UnknownMessage) ? "deleted" : absent(error);
    }
  }

  #page(channel: string | null, from: FetchMessagesOptions, signal?: AbortSignal): Promise<History | undefined> {
    const read = async (): Promise<History | undefined> =>
      (await this.#directory.textChannel(channel))?.messages.fetch({ ...from, limit: 100 }).catch(absent);
    return this.#retry(TURN_PATIENCE, read, signal);
  }
}

/** The id of the channel in which a message stands. A mention that opened a thread stands in the thread's parent. */
function holderOf(channel: TextBasedChannel, message: string): string {
  const isStarter = channel.isThread() && channel.id === message && !channel.parent?.isThreadOnly();
  return (isStarter && channel.parentId) || channel.id;
}
