import {
  type CategoryChannel,
  ChannelType,
  type Guild,
  type REST,
  RESTJSONErrorCodes,
  Routes,
  type TextChannel,
} from "discord.js";
import { brief } from "../../lib/text/words.ts";
import { hasCode } from "./errors.ts";
import { isBotsCategory, namesBot, type Rule, toOverwrites } from "./visibility.ts";

const CHANNELS_PER_CATEGORY = 50;

export function threadName(text: string): string {
  return brief(text, 100) || "Roundtable";
}

export function textChannel(guild: Guild, id: string | null | undefined): TextChannel | undefined {
  const channel = id ? guild.channels.cache.get(id) : undefined;
  return channel?.type === ChannelType.GuildText ? channel : undefined;
}

/**
 * The topic and the bot's own rule mark a channel as ours. One that was made just before a crash is found by them,
 * while a person's channel of the same name, or another Roundtable's, is left alone.
 */
export async function findOrMakeChannel(
  guild: Guild,
  wanted: { name: string; topic: string; rules: Rule[]; category?: { name: string; rules: Rule[] } },
): Promise<TextChannel> {
  const { name, topic, rules, category } = wanted;
  const made = guild.channels.cache.find(
    (channel) => textChannel(guild, channel.id)?.topic === topic && namesBot(channel),
  );
  if (made) return made as TextChannel;
  const parent = category ? await categoryWithRoom(guild, category.name, category.rules) : undefined;
  return guild.channels.create({
    type: ChannelType.GuildText,
    name,
    topic,
    parent,
    permissionOverwrites: toOverwrites(guild, rules),
  });
}

/** The channel keeps its own visibility, whatever the category's is. */
export async function moveChannel(channel: TextChannel, category: string, rules: Rule[]): Promise<void> {
  if (channel.parent?.name === category) return;
  await channel.setParent(await categoryWithRoom(channel.guild, category, rules), { lockPermissions: false });
}

/** Discord lets nothing change in an archived thread, so that is opened again first. */
export async function evenIfArchived(rest: REST, channel: string, change: () => Promise<unknown>): Promise<void> {
  await change().catch(async (error: unknown) => {
    if (!hasCode(error, RESTJSONErrorCodes.InvalidActionOnArchivedThread)) throw error;
    await rest.patch(Routes.channel(channel), { body: { archived: false } });
    await change();
  });
}

/** A full category is continued in "Agents 2", "Agents 3" and so on. A person's category of that name is passed over. */
async function categoryWithRoom(guild: Guild, base: string, rules: Rule[]): Promise<CategoryChannel> {
  for (let number = 1; ; number++) {
    const name = number === 1 ? base : `${base} ${number}`;
    const category = guild.channels.cache.find(
      (channel): channel is CategoryChannel =>
        channel.type === ChannelType.GuildCategory &&
        channel.name.toLowerCase() === name.toLowerCase() &&
        isBotsCategory(channel),
    );
    if (!category) {
      return guild.channels.create({
        type: ChannelType.GuildCategory,
        name,
        permissionOverwrites: toOverwrites(guild, rules),
      });
    }
    if (category.children.cache.size < CHANNELS_PER_CATEGORY) return category;
  }
}
