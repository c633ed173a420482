import { type AnyThreadChannel, ChannelType, LimitedCollection, type Message, RESTJSONErrorCodes } from "discord.js";
import { COORDINATOR } from "../../config/names.ts";
import { anchorOf, type Conversation, SERVED } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { isTurnedAway } from "../../core/guests.ts";
import type { Hooks } from "../../core/hooks.ts";
import { anyUntrusted } from "../../core/inbox/distrust.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import { messageKey, revised } from "../../core/inbox/input.ts";
import { accept, type Written } from "../../core/inbox/intake.ts";
import { questionsBehind } from "../../core/inbox/questions.ts";
import { sayRestored } from "../../core/restored.ts";
import { archivedReason, closedReason } from "../../core/team/rules.ts";
import type { Speaker } from "../../lib/access.ts";
import { atMost } from "../../lib/async.ts";
import { plain } from "../../lib/text/fence.ts";
import { SECOND } from "../../lib/time.ts";
import { answeredBefore } from "./answered-before.ts";
import type { DiscordBoard } from "./board.ts";
import { threadName } from "./channels.ts";
import { Cursors } from "./cursors.ts";
import { absent, hasCode } from "./errors.ts";
import { forumId } from "./forum.ts";
import type { Layout } from "./layout.ts";
import { conversationBehind } from "./origins.ts";
import { placeOf } from "./places.ts";
import {
  answeredBy,
  asChatMessage,
  asRemark,
  attachmentsOf,
  isEmpty,
  isFromPerson,
  mentionsBot,
  quote,
  readMessage,
  repliesToBot,
  replyTarget,
  revisionOf,
} from "./reading.ts";
import { servedBy } from "./served.ts";
import { noteStranger } from "./strangers.ts";
import type { DiscordSurface } from "./surface.ts";

interface Parts {
  core: Core;
  hooks: Hooks;
  surface: DiscordSurface;
  layout: Layout;
  board(): Promise<DiscordBoard>;
}

const LAYOUT_PATIENCE = 30 * SECOND;
const REFUSALS_REMEMBERED = 10_000;
const ELSEWHERE = "This is not an agent's channel. Write in the entry channel or an agent's, or mention the bot here.";
const GUEST_AT_LIMIT = "That guest has reached a limit for today, and has been told so.";
const NEW_POST: Enclosure = {
  kind: "note",
  label: "task board",
  text: "This is a new post on the task board. Plan it: as a project, or as a task of a project that is under way.",
};

/** Decides what one Discord message starts, if anything. Handling a message twice does no harm. */
export class Receiver {
  readonly #parts: Parts;
  readonly #cursors: Cursors;
  readonly #answeredBefore: ReturnType<typeof answeredBefore>;
  /** These leave no row, and one that a catch-up has read may still come as a live event, when there is room again. */
  readonly #refused = new LimitedCollection<string, true>({ maxSize: REFUSALS_REMEMBERED });

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#answeredBefore = answeredBefore(parts.core);
    this.#cursors = new Cursors(parts.core.store);
  }

  /** `isLive`: it has just come from the gateway, with its writer's roles. */
  async receive(message: Message, isLive = false): Promise<void> {
    const { core } = this.#parts;
    const { channelId, id } = message;
    const pass = (unheard?: string): Promise<void> => this.#cursors.advance(channelId, id, unheard);
    await this.#remark(message);
    if (message.author.bot || message.webhookId) await this.#overhear(message);
    if (!isFromPerson(message) || this.#refused.has(id) || (await core.inbox.find(messageKey(id)))) return pass();

    // A task without a thread of its own is spoken to by replying.
    const answered = replyTarget(message);
    const task = answered ? await this.taskBehind(answered) : undefined;
    const known = task ?? (await this.conversationAt(message.channel));
    const served = task ? undefined : await servedBy(core, message, known);
    if (served?.unheard) return pass(served.unheard);
    // In a channel of people's where the bot has answered in place, it still hears only what is said to it.
    const isInPlace = !task && known?.kind === "thread" && !message.channel.isThread();
    const goesOn = !served && (isInPlace ? await repliesToBot(message) : Boolean(known?.host));
    if (message.inGuild() && !served && !goesOn && !mentionsBot(message)) return pass(ELSEWHERE);
    const postedAt = await this.#answeredBefore(message);
    if (postedAt) {
      if (known?.host) await sayRestored(core, known.id, postedAt);
      return pass("It was skipped after a restore, since the bot had posted after it.");
    }
    const guest: Speaker = { id: message.author.id, name: nameOf(message), tier: "guest" };
    const roles = served && isLive ? message.member?.roles.cache.keys().toArray() : undefined;
    const speaker = (await this.speakerOf(message, roles)) ?? (served?.agent.access === "guest" ? guest : undefined);
    if (!speaker) {
      if (!message.inGuild())
        await noteStranger(core, { id: message.author.id, name: message.author.username }, message.createdTimestamp);
      return pass(
        `${plain(message.author.displayName)} has no access. The owner can add them under access in the settings.`,
      );
    }
    if (isEmpty(message)) return pass("The message holds nothing that the bot can read.");
    if (speaker === guest && (await isTurnedAway(core, guest, message.createdTimestamp))) return pass(GUEST_AT_LIMIT);
    const host = served?.agent.name ?? (goesOn ? known?.host : undefined);
    if (host && !(await core.team.isOpenTo(speaker, host))) return pass(closedReason(host));
    const quoted = await answeredBy(message);
    if (served && !served.isMention && readMessage(message, quoted).forOthers)
      return pass("It was written to someone else.");
    const conversation = served ? await served.open() : goesOn ? known : await this.#open(message);
    if (!conversation?.host) return pass(ELSEWHERE);
    this.#parts.surface.watch(id);
    if ((await core.team.find(conversation.host))?.archived) return pass(archivedReason(conversation.host));

    const written = await this.#read(message, quoted, conversation, speaker);
    await core.store.transaction(async () => {
      const refusal = await accept(core, conversation.id, speaker, written);
      await this.#cursors.advance(channelId, id, refusal ?? null);
      if (refusal) core.store.afterCommit(() => this.#refused.set(id, true));
      else core.store.afterCommit(() => void core.attachments.fetch(written));
    });
  }

  /** A message that still waits is taken as edited. Discord also calls it an update when a preview is added. */
  async edited(message: Message): Promise<void> {
    const { core, hooks } = this.#parts;
    const { inbox } = core;
    await this.#remark(message);
    const key = messageKey(message.id);
    const queued = message.editedTimestamp && isFromPerson(message) ? await inbox.find(key) : undefined;
    if (!queued) return;
    await inbox.markEdited(key, { text: message.cleanContent });
    if (!queued.waiting) await hooks.revised(message.id, message.cleanContent);
    const revision = await revisionOf(message);
    if (queued.waiting) await inbox.revise(key, { ...revised(queued.input, revision), edited: true });
    else await inbox.markEdited(key, revision);
  }

  async deleted(message: string): Promise<void> {
    const { inbox } = this.#parts.core;
    await inbox.markEdited(messageKey(message), "deleted");
    await inbox.revise(messageKey(message));
    await this.#parts.hooks.revised(message);
  }

  speakerOf(message: Message, roles?: string[]): Promise<Speaker | undefined> {
    return this.#parts.surface.admit({ id: message.author.id, name: nameOf(message) }, undefined, roles);
  }

  /** The conversation in a channel. A thread under an agent's or a group's channel is one of its own. */
  async conversationAt(channel: Message["channel"]): Promise<Conversation | undefined> {
    const { core, layout } = this.#parts;
    const { conversations } = core;
    const known = await conversations.inChannel(channel.id);
    if (known || channel.isDMBased()) return known;
    if (!channel.isThread()) {
      // The bot may be making this very channel.
      await atMost(LAYOUT_PATIENCE, layout.settled());
      return conversations.inChannel(channel.id);
    }
    // A message that comes before its thread's own event brings only the thread's id.
    if (!channel.parentId) await channel.fetch();
    if (channel.ownerId === channel.client.user.id) {
      const opening = await (await this.#parts.board()).openings.postOf(channel);
      const post = await (opening ? conversations.get(opening) : conversations.inChannel(channel.id));
      if (post) return post;
    } else if (await this.#isPersonsPost(channel)) {
      return conversations.thread(channel.id, { host: COORDINATOR, channel: channel.id });
    }
    const parent = channel.parentId ? await conversations.inChannel(channel.parentId) : undefined;
    // A thread that the bot is opening gets its conversation from the sender.
    const opening = (await core.outbox.identify(channel.id))?.bundle.startsWith(anchorOf(""));
    if (parent?.kind !== "home" || opening) return undefined;
    const { host, id, scope } = parent;
    return conversations.thread(channel.id, { host, channel: channel.id, parent: id, scope });
  }

  /** The task that a message of the bot's belongs to, which may stand in another conversation's channel. */
  taskBehind(message: string): Promise<Conversation | undefined> {
    return this.#parts.core.board.behind(message);
  }

  /** Whether a message of the bot's stands in a conversation in which guests may write. */
  async isServed(message: string): Promise<boolean> {
    const { core } = this.#parts;
    return (await core.conversations.get((await conversationBehind(core, message)) ?? ""))?.opener === SERVED;
  }

  async openDirect(person: string, channel: string): Promise<Conversation> {
    const { conversations } = this.#parts.core;
    const direct = await conversations.direct(person, COORDINATOR);
    await conversations.attach(direct.id, channel);
    return { ...direct, channel };
  }

  async #isPersonsPost({ parentId, ownerId, client }: AnyThreadChannel): Promise<boolean> {
    return ownerId !== client.user.id && parentId === (await forumId(this.#parts.core.conversations));
  }

  async #remark(message: Message): Promise<void> {
    const { core, hooks, surface } = this.#parts;
    const { channels } = core.config.history;
    if (channels.length === 0 || !message.inGuild() || message.system || surface.isOwn(message)) return;
    const { channel } = message;
    if (channel.isThread() && !channel.parentId) await channel.fetch().catch(absent);
    const place = placeOf(channel);
    const isListed = channels.includes(place.channel) || channels.includes(place.parent ?? "");
    if (isListed && channel.type !== ChannelType.PrivateThread) await hooks.remarked(place, asRemark(message));
  }

  /** A webhook's message has the webhook's id as its author's. */
  async #overhear(message: Message): Promise<void> {
    const { core, hooks, surface } = this.#parts;
    if (message.system || surface.isOwn(message)) return;
    const conversation = await core.conversations.inChannel(message.channelId);
    if (conversation) await hooks.overheard(conversation, asChatMessage(message));
  }

  /** A direct message, or a mention elsewhere, opens a conversation with the coordinator: in a thread, or else in place. */
  async #open(message: Message): Promise<Conversation> {
    const { conversations } = this.#parts.core;
    if (!message.inGuild()) return this.openDirect(message.author.id, message.channelId);
    const channel = (!message.channel.isThread() && (await this.#threadOn(message))) || message.channelId;
    return (await conversations.inChannel(channel)) ?? conversations.thread(channel, { host: COORDINATOR, channel });
  }

  async #threadOn(message: Message<true>): Promise<string | undefined> {
    if (message.hasThread || message.thread) return message.id;
    if (!("threads" in message.channel)) return undefined;
    try {
      return (await message.startThread({ name: threadName(message.cleanContent) })).id;
    } catch (error) {
      return hasCode(error, RESTJSONErrorCodes.ThreadAlreadyCreatedForMessage) ? message.id : absent(error);
    }
  }

  async #read(
    message: Message,
    answered: Message | undefined,
    conversation: Conversation,
    speaker: Speaker,
  ): Promise<Written> {
    const { core, surface } = this.#parts;
    const written = readMessage(message, answered);
    const opening = await this.#opening(message, conversation);
    // The files of a message that was itself heard are in the conversation already.
    const isNews = answered && isFromPerson(answered) && !(await core.inbox.find(messageKey(answered.id)));
    const quoted = [...opening.quoted, ...(isNews ? [answered] : [])];
    const own = attachmentsOf(message);
    const files = [...quoted.flatMap(attachmentsOf), ...own].map((file) => {
      const { id, name, url, size, contentType } = file;
      const fromOwner = speaker.tier === "owner" && own.includes(file);
      return { id, name, url, size, contentType, fromOwner, quoted: !message.attachments.has(id) };
    });
    const enclosures = [...opening.enclosures, ...(written.enclosures ?? [])];
    const others = [...opening.quoted, ...(answered ? [answered] : [])].filter(isFromPerson).map(asRemark);
    const isForeign = async (): Promise<boolean> =>
      (await this.#forwardsGuests(message)) ||
      (await anyUntrusted(core, others)) ||
      (opening.titledBy !== undefined && !(await surface.admit({ id: opening.titledBy, name: "" })));
    const untrusted = speaker.tier !== "guest" && (await isForeign());
    return { ...written, enclosures, files, untrusted };
  }

  /** A forward does not say who wrote it, only where. */
  async #forwardsGuests({ messageSnapshots, reference }: Message): Promise<boolean> {
    const { team, conversations } = this.#parts.core;
    if (messageSnapshots.size === 0 || !reference) return false;
    const listed = (await conversations.inChannel(reference.channelId))?.anchor ?? reference.channelId;
    return (await team.serving(listed))?.access === "guest";
  }

  /** For a thread's first message: what the thread hangs on, after any question that it answers, or else its title. */
  async #opening(
    { channel, id: first, author, client }: Message,
    { id, channel: own, opener }: Conversation,
  ): Promise<{ enclosures: Enclosure[]; quoted: Message[]; titledBy?: string }> {
    if (!channel.isThread() || channel.id !== own || (await this.#hasBegun(id))) return { enclosures: [], quoted: [] };
    const notes = (await this.#isPersonsPost(channel)) ? [NEW_POST] : [];
    // In an agent's channels, the turn reads what came before.
    const starter = opener === SERVED ? undefined : await channel.fetchStarterMessage().catch(absent);
    // A post in a forum is its own thread's starter.
    if (!starter || starter.id === first) {
      const title: Enclosure = { kind: "thread-start", label: "title", text: channel.name };
      const titledBy = [author.id, client.user.id].includes(channel.ownerId) ? undefined : channel.ownerId;
      return { enclosures: [title, ...notes], quoted: [], titledBy };
    }
    const asked = await questionsBehind(this.#parts.core.store, starter.id);
    const questions = await Promise.all(
      asked.map((question) => starter.channel.messages.fetch(question).catch(absent)),
    );
    const quoted = [...questions.filter((question) => question !== undefined), starter];
    return { enclosures: [...quoted.map((message) => quote("thread-start", message)), ...notes], quoted };
  }

  /** Asked in the order that a message passes through them, so that it cannot slip between two. */
  async #hasBegun(conversation: string): Promise<boolean> {
    const { inbox, turns, sessions } = this.#parts.core;
    return (
      (await inbox.waiting(conversation)).length > 0 ||
      (await turns.running(conversation)).length > 0 ||
      (await sessions.live(conversation)).length > 0
    );
  }
}

function nameOf({ author, member }: Message): string {
  return member?.displayName ?? author.displayName;
}
