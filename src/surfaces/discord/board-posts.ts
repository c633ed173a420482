import {
  type AnyThreadChannel,
  ChannelType,
  type ForumChannel,
  type NonThreadGuildBasedChannel,
  RESTJSONErrorCodes,
  type TextChannel,
} from "discord.js";
import { COORDINATOR } from "../../config/names.ts";
import type { BoardPost } from "../../core/chat/board.ts";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import { latestPages } from "../../core/outbox/outbox.ts";
import type { Openings, Starter } from "./board-openings.ts";
import { textChannel } from "./channels.ts";
import { absent, hasCode } from "./errors.ts";
import { forumChannel, forumId } from "./forum.ts";
import type { Layout } from "./layout.ts";
import type { Membership } from "./membership.ts";
import { channelAround, inPlace } from "./origins.ts";
import { botMay } from "./permissions.ts";
import { isHidden, sameViewers } from "./visibility.ts";

interface Parts {
  core: Core;
  membership: Membership;
  layout: Layout;
  openings: Openings;
}

/** How far back a post is searched for buttons that people can no longer press. */
const PAGES_LOOKED_BACK = 200;

/** Decides where a task's messages stand: in a post of the forum, in a plain thread, or in place. */
export class Posts {
  readonly #parts: Parts;

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  /** Gives a post its thread, if it is yet to get one. Returns the id of the starter, if `starter` became that. */
  async open(post: Conversation, starter: Starter): Promise<string | undefined> {
    const { core, openings } = this.#parts;
    if (await inPlace(core.store, post.id).get()) return undefined;
    return openings.open(post, await this.#placesFor(post), starter);
  }

  /** The thread that its messages go to now. With `force`, Discord is asked. */
  async threadOf(post: BoardPost, force = false): Promise<AnyThreadChannel | undefined> {
    const { membership, layout } = this.#parts;
    if (!post.channel) return undefined;
    const thread = await membership.client.channels
      .fetch(post.channel, { force })
      .catch((error: unknown) =>
        hasCode(error, RESTJSONErrorCodes.UnknownChannel) ? this.#lose(post) : absent(error),
      );
    if (!thread?.isThread() || thread.locked || !thread.parent || !mayWriteUnder(thread.parent)) return undefined;
    const forum = thread.parent;
    const origin = post.shown && (await this.#origin(post));
    if (!origin || sameViewers(forum, origin)) return thread;
    // The forum may be about to follow a change of the entry channel.
    await layout.settled();
    return sameViewers(forum, origin) ? thread : undefined;
  }

  /** Shows in place the open cards that stand in threads which have been deleted or locked. */
  async rescueCards(): Promise<void> {
    for (const post of await this.#parts.core.board.withOpenCards()) {
      if (post.channel && !(await this.threadOf(post, true))) await this.#showButtonsAgain(post);
    }
  }

  async #placesFor(post: Conversation): Promise<(ForumChannel | TextChannel)[]> {
    const origin = post.person ? undefined : await this.#origin(post);
    if (!origin || isHidden(origin)) return [];
    const forum = await this.#forumLike(origin);
    const channel = textChannel(origin.guild, origin.id);
    return [
      ...(forum && botMay(forum, "SendMessages") ? [forum] : []),
      ...(channel && botMay(channel, "CreatePublicThreads") ? [channel] : []),
    ].filter(mayWriteUnder);
  }

  /** The forum, if the same people see it. None is made that could not be used. */
  async #forumLike(origin: NonThreadGuildBasedChannel): Promise<ForumChannel | undefined> {
    const { core, layout } = this.#parts;
    const { guild } = origin;
    await layout.settled();
    const known = forumChannel(guild, await forumId(core.conversations));
    const model = known ?? textChannel(guild, (await core.conversations.home(COORDINATOR)).channel);
    if (!model || !sameViewers(model, origin)) return undefined;
    const forum = known ?? (await layout.makeForum());
    return forum && sameViewers(forum, origin) ? forum : undefined;
  }

  /** The channel whose permissions say who saw the project begin. A private thread has no such channel. */
  async #origin({ parent }: Pick<Conversation, "parent">): Promise<NonThreadGuildBasedChannel | undefined> {
    const { core, membership } = this.#parts;
    const id = await channelAround(core, parent);
    const channel = id ? await membership.client.channels.fetch(id).catch(absent) : undefined;
    if (!channel || channel.isDMBased() || channel.type === ChannelType.PrivateThread) return undefined;
    return channel.isThread() ? (channel.parent ?? undefined) : channel;
  }

  #lose(post: BoardPost): Promise<undefined> {
    const { store, conversations, board } = this.#parts.core;
    return store.transaction(async () => {
      await conversations.attach(post.id, null);
      await inPlace(store, post.id).set(true);
      await board.noteShown(post.id, undefined);
      await this.#showButtonsAgain(post);
      return undefined;
    });
  }

  /** The courier sends again what it cannot find where the post's messages now stand. */
  async #showButtonsAgain({ id }: BoardPost): Promise<void> {
    const { store, outbox } = this.#parts.core;
    for (const { buttons, message } of await latestPages(store, id, PAGES_LOOKED_BACK)) {
      if (buttons?.length) await outbox.correct(message);
    }
  }
}

function mayWriteUnder(channel: NonThreadGuildBasedChannel): boolean {
  return !isHidden(channel) && botMay(channel, "SendMessagesInThreads");
}
