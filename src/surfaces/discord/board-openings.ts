import {
  type AnyThreadChannel,
  type APIThreadChannel,
  ChannelType,
  type ForumChannel,
  type RawFile,
  Routes,
  SnowflakeUtil,
  type TextChannel,
  ThreadAutoArchiveDuration,
} from "discord.js";
import pLimit from "p-limit";
import type { Tag } from "../../core/chat/board.ts";
import type { Conversation } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import type { Page } from "../../core/outbox/outbox.ts";
import { Setting } from "../../store/settings.ts";
import { threadName } from "./channels.ts";
import { absent, isRefusal } from "./errors.ts";
import { tagId } from "./forum.ts";
import { CLOCK_SLACK } from "./history.ts";
import type { Membership } from "./membership.ts";
import { inPlace } from "./origins.ts";
import { bare, bodyOf, contentOf } from "./payload.ts";
import { archivedSince } from "./unlisted.ts";

export interface Starter {
  page: Page;
  files?: RawFile[];
}

/** A request for a thread that may have taken effect. */
interface Attempt {
  post: string;
  channel: string;
  name: string;
  at: number;
  /** For a post in the forum. */
  starter?: { tag: Tag; content: string };
}

/**
 * Opens the threads of the task board, each once. Discord has no nonce for that, so a request is written down before it
 * is made, and looked for before it is made again. They go one at a time, so that none is taken for another of its name.
 */
export class Openings {
  readonly #core: Core;
  readonly #membership: Membership;
  readonly #attempts: Setting<Attempt[]>;
  readonly #inTurn = pLimit(1);
  /** The requests that were not found and were made again. The first may still land. */
  readonly #repeated: Attempt[] = [];

  constructor(core: Core, membership: Membership) {
    this.#core = core;
    this.#membership = membership;
    this.#attempts = new Setting(core.store, "discord.openings");
  }

  get busy(): boolean {
    return this.#inTurn.activeCount + this.#inTurn.pendingCount > 0;
  }

  /** In the first of `places` that takes it, or else in place. Returns the starter's id, if it got one. */
  open(post: Conversation, places: (ForumChannel | TextChannel)[], starter: Starter): Promise<string | undefined> {
    return this.#inTurn(async () => {
      // The message after a slow upload does not wait for it.
      if ((await this.#core.conversations.get(post.id))?.channel) return undefined;
      const earlier = (await this.#pending()).find((attempt) => attempt.post === post.id);
      const found = earlier && (await this.#find(earlier));
      if (found) return this.#settle(earlier, found);
      if (earlier) this.#repeated.push(earlier);
      for (const place of places) {
        try {
          return await this.#make(post, place, starter);
        } catch (error) {
          if (!isRefusal(error)) throw error;
          this.#core.log.warn({ err: error }, `a task got no thread in #${place.name}`);
        }
      }
      await this.#note(post.id);
      await inPlace(this.#core.store, post.id).set(true);
      return undefined;
    });
  }

  /** The post for which this thread was asked, while Discord's answer is still out, or lost. */
  async postOf(thread: AnyThreadChannel): Promise<string | undefined> {
    const fitting = (await this.#pending()).filter((attempt) => fits(attempt, thread));
    const starter = fitting.length > 1 && fitting[0]?.starter && (await thread.fetchStarterMessage().catch(absent));
    return fitting.find((attempt) => !starter || bare(starter.content) === attempt.starter?.content)?.post;
  }

  /** Deletes the thread if it comes from a request that landed after it had been made again. */
  async removeIfCopy(thread: AnyThreadChannel): Promise<void> {
    if (!this.#repeated.some((attempt) => fits(attempt, thread))) return;
    await this.#inTurn(async () => {
      if ((await this.postOf(thread)) || (await this.#core.conversations.inChannel(thread.id))) return;
      await thread.delete().catch(absent);
    });
  }

  async #make({ id, title }: Conversation, place: ForumChannel | TextChannel, { page, files }: Starter) {
    const { board, clock, store } = this.#core;
    const name = threadName(title ?? "");
    const attempt: Attempt = { post: id, channel: place.id, name, at: clock() };
    const common = { name, auto_archive_duration: ThreadAutoArchiveDuration.OneDay };
    let request: { body: object; files?: RawFile[] } = { body: { ...common, type: ChannelType.PublicThread } };
    if (place.type === ChannelType.GuildForum) {
      const tag = (await board.find("id", id))?.tag ?? "Waiting";
      attempt.starter = { tag, content: bare(contentOf(page)) };
      const applied_tags = [tagId(place, tag)].filter(Boolean);
      request = { body: { ...common, applied_tags, message: bodyOf(page, true) }, files };
    }
    await this.#note(id, attempt);
    const [made] = await Promise.all([place.client.rest.post(Routes.threads(place.id), request), store.flush()]);
    return this.#settle(attempt, (made as APIThreadChannel).id);
  }

  async #find({ post, channel, at }: Attempt): Promise<string | undefined> {
    const { channels } = this.#membership.require();
    const place = channels.cache.get(channel);
    if (!place) return undefined;
    const active = (await channels.fetchActiveThreads()).threads.values();
    for (const thread of [...active, ...(await Array.fromAsync(archivedSince(place, at - CLOCK_SLACK)))]) {
      if (thread.parentId !== channel || (await this.postOf(thread)) !== post) continue;
      if (!(await this.#core.conversations.inChannel(thread.id))) return thread.id;
    }
    return undefined;
  }

  /** A starter has its post's id. */
  async #settle({ post, starter }: Attempt, thread: string): Promise<string | undefined> {
    const { store, conversations, board, signals } = this.#core;
    await store.transaction(async () => {
      await conversations.attach(post, thread);
      await this.#note(post);
      if (!starter) return;
      await board.noteShown(post, [starter.tag]);
      await signals.emit("tag", post);
    });
    return starter && thread;
  }

  async #pending(): Promise<Attempt[]> {
    return (await this.#attempts.get()) ?? [];
  }

  async #note(post: string, attempt?: Attempt): Promise<void> {
    const others = (await this.#pending()).filter((each) => each.post !== post);
    await this.#attempts.set(attempt ? [...others, attempt] : others);
  }
}

function fits({ channel, name, at }: Attempt, thread: AnyThreadChannel): boolean {
  const isBots = thread.ownerId === thread.client.user.id && thread.parentId === channel;
  return isBots && bare(thread.name) === bare(name) && SnowflakeUtil.timestampFrom(thread.id) > at - CLOCK_SLACK;
}
