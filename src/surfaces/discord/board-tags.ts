import { type APIThreadChannel, type ForumChannel, LimitedCollection, Routes } from "discord.js";
import pLimit from "p-limit";
import { type BoardPost, postsAmong, type Tag } from "../../core/chat/board.ts";
import type { Core } from "../../core/core.ts";
import type { Hooks } from "../../core/hooks.ts";
import { Loops } from "../../lib/loops.ts";
import { MINUTE, SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import { Setting } from "../../store/settings.ts";
import type { Posts } from "./board-posts.ts";
import { absent } from "./errors.ts";
import { forumChannel, forumId, tagId, tagsAmong } from "./forum.ts";
import { CLOCK_SLACK } from "./history.ts";
import type { Membership } from "./membership.ts";
import { botMay } from "./permissions.ts";
import { archivedSince } from "./unlisted.ts";
import { isHidden } from "./visibility.ts";

interface Parts {
  core: Core;
  hooks: Hooks;
  membership: Membership;
  posts: Posts;
}

/** Changes that come within this time of the last are made as one. */
const GAP = SECOND;
/** How late an event, or a request that got no answer, is still expected. */
const LATEST = 5 * MINUTE;
const MOST_REMEMBERED = 5000;
const TAGS_PER_POST = 5;

/**
 * Makes each post's tag the stored one, and tells features of those that people add. Discord does not say who changed
 * a post, so a tag is a person's if the bot cannot account for it. A post's work is keyed by its channel.
 */
export class Tags {
  readonly #parts: Parts;
  readonly #loops: Loops;
  /** A whole project's tags may change at once, and replies share Discord's 50 requests a second with them. */
  readonly #fewAtOnce = pLimit(2);
  /** The lists of tag ids that each post has been seen with since it was last dealt with. */
  readonly #sightings = new Map<string, string[][]>();
  /** The tag that a post could not be given. It is tried again when the post or the forum changes. */
  readonly #refused = new Map<string, Tag>();
  /** Until when an event with a tag may be old news, and until when a request for a tag may still land. */
  readonly #echoes = new LimitedCollection<string, number>({ maxSize: MOST_REMEMBERED });
  readonly #unanswered = new LimitedCollection<string, number>({ maxSize: MOST_REMEMBERED });

  constructor(parts: Parts) {
    this.#parts = parts;
    this.#loops = new Loops(parts.core.log, (channel) => this.#work(channel), parts.core.timers);
  }

  get busy(): boolean {
    return this.#loops.busy;
  }

  close(): Promise<void> {
    return this.#loops.close();
  }

  seen(channel: string, ids: string[]): void {
    this.#sightings.set(channel, [...(this.#sightings.get(channel) ?? []), ids]);
    this.#loops.wake(channel);
  }

  async showDue(): Promise<void> {
    for (const { channel, tag } of await this.#parts.core.board.due()) {
      if (channel && this.#refused.get(channel) !== tag) this.#loops.wake(channel);
    }
  }

  /** For changes that no event told of. A retag opens an archived post, so those archived before the last look have none. */
  async compareAll(): Promise<void> {
    const { core, membership } = this.#parts;
    const forum = forumChannel(membership.guild, await forumId(core.conversations));
    if (!forum || isHidden(forum)) return;
    this.#refused.clear();
    const lastLook = new Setting<number>(core.store, "discord.tagsCompared");
    const now = core.clock();
    const archived = await Array.fromAsync(
      archivedSince(forum, ((await lastLook.get()) ?? forum.createdTimestamp) - CLOCK_SLACK),
    );
    const threads = new Map([...forum.threads.cache.values(), ...archived].map((thread) => [thread.id, thread]));
    for (const { channel, shown } of await postsAmong(core.store, "channel", [...threads.keys()])) {
      const thread = threads.get(channel ?? "");
      const tags = tagsAmong(forum, thread?.appliedTags ?? []);
      // A tag that was deleted from the forum is not worth opening every old post for.
      if (thread && String(tags) !== String(shown) && (tags.length > 0 || !thread.archived)) this.seen(thread.id, []);
    }
    await lastLook.set(now);
  }

  async #work(channel: string): Promise<void> {
    const { core, membership } = this.#parts;
    const sightings = this.#sightings.get(channel) ?? [];
    const post = await core.board.find("channel", channel);
    const forum = post?.shown && forumChannel(membership.require(), await forumId(core.conversations));
    const known = [post?.shown, ...sightings.map((ids) => forum && tagsAmong(forum, ids))];
    const agrees = !post?.shown || (!post.asked && known.every((tags) => String(tags) === post.tag));
    if (!agrees) await this.#fewAtOnce(() => this.#reconcile(forum, channel, post, sightings.flat()));
    const later = this.#sightings.get(channel)?.slice(sightings.length);
    if (later?.length) this.#sightings.set(channel, later);
    else this.#sightings.delete(channel);
    if (!agrees) await sleep(core.timers, GAP);
  }

  async #reconcile(forum: ForumChannel | undefined, channel: string, post: BoardPost, seen: string[]): Promise<void> {
    const { core, membership, posts } = this.#parts;
    const { board } = core;
    const { rest } = membership.client;
    const thread = (await rest.get(Routes.channel(channel)).catch(absent)) as APIThreadChannel | undefined;
    if (!thread || !forum) {
      this.#refused.set(channel, post.tag);
      // One that has been deleted is due no more once that is noted.
      return void (await posts.threadOf(post, true));
    }
    const ids = thread.applied_tags ?? [];
    const present = tagsAmong(forum, ids);
    await this.#report(post, present, tagsAmong(forum, seen));

    const { tag } = (await board.find("id", post.id)) ?? post;
    this.#refused.delete(channel);
    if (String(present) === tag) return board.noteShown(post.id, [tag]);
    // Noted first, so that after a crash the tag is not taken for a person's.
    await board.noteShown(post.id, present, tag);
    const id = tagId(forum, tag);
    const others = ids.filter((each) => tagsAmong(forum, [each]).length === 0);
    const body = { archived: false, applied_tags: [id, ...others].slice(0, TAGS_PER_POST) };
    const mayChange = id && (!thread.thread_metadata?.locked || botMay(forum, "ManageThreads"));
    if (mayChange && (await rest.patch(Routes.channel(channel), { body }).catch(absent))) {
      return board.noteShown(post.id, [tag]);
    }
    this.#refused.set(channel, tag);
    await board.noteShown(post.id, present);
  }

  /** `seen` holds what events showed, which the bot's own request may have overwritten since. */
  async #report({ id, shown = [], asked }: BoardPost, present: Tag[], seen: Tag[]): Promise<void> {
    const { core, hooks } = this.#parts;
    const now = core.clock();
    const isIn = (recent: Map<string, number>, tag: Tag): boolean => (recent.get(`${id}/${tag}`) ?? 0) > now;
    const known = asked ? [...shown, asked] : shown;
    if (asked && !present.includes(asked)) this.#unanswered.set(`${id}/${asked}`, now + LATEST);
    const candidates = new Set([...seen.filter((tag) => !isIn(this.#echoes, tag)), ...present]);
    const added = [...candidates].filter((tag) => !known.includes(tag) && !isIn(this.#unanswered, tag));
    const post = added.length > 0 ? await core.conversations.get(id) : undefined;
    if (post) for (const tag of added) await hooks.retagged(post, tag);
    for (const tag of [...known, ...added]) this.#echoes.set(`${id}/${tag}`, now + LATEST);
  }
}
