// Drives the task board of a bot in this process, as a feature would.
import type { Tag } from "../../src/core/chat/board.ts";
import { buildCore } from "../../src/core/core.ts";
import { createClient, identify } from "../../src/surfaces/discord/client.ts";
import { DiscordSurface } from "../../src/surfaces/discord/surface.ts";
import type { Channel } from "../../src/testing/index.ts";
import { InProcessBot } from "./in-process.ts";
import type { Stage } from "./stage.ts";

export type Board = ReturnType<typeof boardOf>;

/** It serves until the bot stops. Its surface has no gateway, like a worker's. */
export function boardOf(stage: Stage) {
  const { bot, discord } = stage;
  if (!(bot instanceof InProcessBot) || !bot.base || !bot.hooks) throw new Error("The bot must run in this process.");
  const { base, hooks } = bot;
  const client = createClient(base.config.discord);
  const server = {
    guild: discord.guild.id,
    application: discord.bot.id,
    owner: { id: discord.owner.id, name: "Olivia" },
  };
  identify(client, server);
  const surface = new DiscordSurface(client, base.config, base.backend.store, server, base);
  const core = buildCore(base, surface);
  const idOf = (key: string) => `discord:#${key}`;
  const retags: string[] = [];
  let follows = false;
  hooks.retagged = async ({ id }, tag) => {
    retags.push(`${id.replace(idOf(""), "")}: ${tag}`);
    if (follows) await core.board.retag(id, tag);
  };
  const conversation = async (key: string) => (await core.conversations.get(idOf(key))) ?? missing(key);
  const forum = () => discord.channels.findLast(({ name, tags }) => name === "tasks" && tags?.length);

  return {
    core,
    surface,
    conversation,
    /** From now on a person's retag becomes the stored tag. */
    followRetags: () => {
      follows = true;
    },
    forum,
    posts: () => discord.channels.filter(({ parent }) => parent && parent === forum()),
    /** What features have been told, as "key: Tag". */
    retags: () => retags,
    retag: (key: string, tag: Tag) => core.board.retag(idOf(key), tag),
    say: (key: string, text: string, more = {}) =>
      core.outbox.say(crypto.randomUUID(), idOf(key), { text, speaker: "coordinator", ...more }),

    /** Opens a post for each key, in one transaction, and says "About <key>." in it. */
    async open(keys: string[], { from = stage.entry, title }: { from?: Channel; title?: string } = {}) {
      const parent = (await core.conversations.inChannel(from.id)) ?? missing(from.name);
      await core.store.transaction(async () => {
        for (const key of keys) {
          const fields = { host: "coordinator", title: title ?? `Part ${key}`, opener: "test", scope: {} };
          const { id } = await core.board.open(key, parent, fields);
          await core.outbox.say(`about/${key}`, id, { text: `About ${key}.`, silent: true });
        }
      });
    },

    /** Waits for the channel in which a post's description stands. */
    placeOf: (key: string) =>
      stage.until(`the description of ${key}`, () =>
        discord.channels.find(({ messages }) => messages.some(({ content }) => content.endsWith(`About ${key}.`))),
      ),
  };
}

function missing(name: string): never {
  throw new Error(`There is no conversation for ${name}.`);
}
