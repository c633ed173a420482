import { type APIThreadChannel, Events } from "discord.js";
import type { App } from "../../core/service.ts";
import { Loops } from "../../lib/loops.ts";
import { HOUR, SECOND } from "../../lib/time.ts";
import { Openings } from "./board-openings.ts";
import { Posts } from "./board-posts.ts";
import { Tags } from "./board-tags.ts";
import type { Layout } from "./layout.ts";
import type { Membership } from "./membership.ts";

type Chore = "due" | "compare" | "cards";

/** The task board's parts, and what wakes them. It is loaded once there is a task. */
export class DiscordBoard {
  readonly openings: Openings;
  readonly posts: Posts;
  readonly #tags: Tags;
  readonly #chores: Loops;

  constructor({ core, hooks, service }: App, membership: Membership, layout: Layout) {
    const { client } = membership;
    const { log, timers, signals } = core;
    const openings = new Openings(core, membership);
    const posts = new Posts({ core, membership, layout, openings });
    const tags = new Tags({ core, hooks, membership, posts });
    const chores = { due: () => tags.showDue(), compare: () => tags.compareAll(), cards: () => posts.rescueCards() };
    this.openings = openings;
    this.posts = posts;
    this.#tags = tags;
    // The bot's return to the server wakes them again.
    this.#chores = new Loops(log, async (chore) => membership.guild && chores[chore as Chore](), timers);
    const wake = (...wanted: Chore[]): void => {
      for (const chore of wanted) this.#chores.wake(chore);
    };

    signals.on("tag", () => wake("due"));
    service.every(2 * SECOND, "tags", async () => wake("due"));
    // This keeps the last look recent, so that a start pages through few archived posts.
    service.every(HOUR, "board", async () => wake("compare"));
    membership.on("renewed", () => wake("due", "compare", "cards"));
    client.on(Events.ChannelDelete, () => wake("cards"));
    client.on(Events.ChannelUpdate, (_, channel) => channel.isThreadOnly() && wake("compare", "cards"));
    client.on(Events.ThreadCreate, (thread) => {
      openings
        .removeIfCopy(thread)
        .catch((error: unknown) => log.warn({ err: error }, "a second post was not removed"));
    });
    // discord.js tells of neither for a thread that it has not cached.
    client.on(Events.Raw, ({ t: event, d: thread }: { t?: string; d: APIThreadChannel }) => {
      const isUpdate = event === "THREAD_UPDATE";
      if (isUpdate) tags.seen(thread.id, thread.applied_tags ?? []);
      if (event === "THREAD_DELETE" || (isUpdate && thread.thread_metadata?.locked)) wake("cards");
    });
    wake("due", "compare", "cards");
  }

  get busy(): boolean {
    return this.#chores.busy || this.#tags.busy || this.openings.busy;
  }

  async close(): Promise<void> {
    await Promise.all([this.#chores.close(), this.#tags.close()]);
  }
}
