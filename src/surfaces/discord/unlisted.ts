import { type AnyThreadChannel, ChannelType, type Client, type DMChannel, type GuildBasedChannel } from "discord.js";
import type { Core } from "../../core/core.ts";
import { DAY, SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import { Setting } from "../../store/settings.ts";
import { absent } from "./errors.ts";

/** Discord blocks a bot that opens many direct conversations quickly. */
const OPENED_AT_ONCE = 5;
const OPENING_GAP = SECOND;

/** Finds the channels that a login does not list: direct conversations and archived threads. */
export class UnlistedChannels {
  readonly #core: Core;
  readonly #client: Client;
  readonly #privateParents: Setting<string[]>;

  constructor(core: Core, client: Client) {
    this.#core = core;
    this.#client = client;
    this.#privateParents = new Setting(core.store, "discord.privateThreads");
  }

  /** Those with the people that the bot knows of. Each is opened once, and after that only read. */
  async *directChannels(ownerId: string): AsyncGenerator<DMChannel> {
    const { store, conversations, config, timers } = this.#core;
    const stored = new Setting<[person: string, channel: string][]>(store, "discord.direct");
    const opened = new Map(await stored.get());
    const talking = new Map((await conversations.allButThreads()).map(({ person, channel }) => [person, channel]));
    const { admins, members } = config.access;
    let openings = 0;
    for (const person of new Set([ownerId, ...talking.keys(), ...admins.users, ...members.users])) {
      if (!person) continue;
      const known = talking.get(person) ?? opened.get(person);
      if (!known && ++openings > OPENED_AT_ONCE) await sleep(timers, OPENING_GAP);
      const { channels, users } = this.#client;
      const asked = known ? channels.fetch(known, { force: true }) : users.createDM(person, { force: true });
      const channel = await asked.catch(absent);
      if (channel?.type !== ChannelType.DM) continue;
      if (!known) await stored.set([...opened.set(person, channel.id)]);
      yield channel as DMChannel;
    }
  }

  /** Private threads take a request of their own, which is made only for channels that are known to have some. */
  async noteThread({ type, parentId }: AnyThreadChannel): Promise<void> {
    if (type !== ChannelType.PrivateThread || !parentId) return;
    await this.#core.store.transaction(async () => {
      const known = (await this.#privateParents.get()) ?? [];
      if (!known.includes(parentId)) await this.#privateParents.set([...known, parentId]);
    });
  }

  /** At least all that may hold a message that is still to be answered. */
  async *archivedThreads(channel: GuildBasedChannel): AsyncGenerator<AnyThreadChannel> {
    if (!("threads" in channel)) return;
    const oldest = this.#core.clock() - DAY;
    yield* archivedSince(channel, oldest);
    if ((await this.#privateParents.get())?.includes(channel.id)) yield* archivedSince(channel, oldest, "private");
  }
}

/** At least those of a channel's threads that were archived after `oldest`. */
export async function* archivedSince(
  channel: GuildBasedChannel,
  oldest: number,
  type: "public" | "private" = "public",
): AsyncGenerator<AnyThreadChannel> {
  if (!("threads" in channel)) return;
  let before: AnyThreadChannel | undefined;
  do {
    const page = await channel.threads.fetchArchived({ type, before, limit: 100 }).catch(absent);
    yield* page?.threads.values() ?? [];
    before = page?.hasMore ? page.threads.last() : undefined;
    // Public threads come in the order of their archiving, and private ones in that of their making.
  } while (before && (type === "private" || (before.archiveTimestamp ?? 0) > oldest));
}
