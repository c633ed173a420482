// Channels of people's own, which the bot reads, answers in or posts to, and never changes.
import { ChannelType, type GuildBasedChannel, type GuildMember, type PermissionsString } from "discord.js";
import type { Place } from "../../core/chat/surface.ts";
import type { Speaker } from "../../lib/access.ts";
import { Problem } from "../../lib/problem.ts";
import { cut } from "../../lib/text/words.ts";
import type { Directory } from "./directory.ts";
import { permissionName } from "./permissions.ts";
import { archivedSince } from "./unlisted.ts";

export const SERVABLE = [ChannelType.GuildText, ChannelType.GuildAnnouncement, ChannelType.GuildForum];

export function placeOf(channel: GuildBasedChannel): Place {
  return { channel: channel.id, name: channel.name, parent: (channel.isThread() && channel.parentId) || undefined };
}

/** A forum has only its posts. It needs the gateway, which lists the threads that are open. */
export async function placesIn(channel: GuildBasedChannel): Promise<(Place & { newest?: string })[]> {
  const open = channel.guild.channels.cache.filter((each) => each.isThread() && each.parentId === channel.id);
  const all = new Set([channel, ...open.values(), ...(await Array.fromAsync(archivedSince(channel, 0)))]);
  return [...all].flatMap((each) =>
    each.isTextBased() && each.type !== ChannelType.PrivateThread
      ? { ...placeOf(each), newest: each.lastMessageId ?? undefined }
      : [],
  );
}

/** What the bot lacks for an agent to answer in a channel. */
export function lackedToServe(channel: GuildBasedChannel, bot: GuildMember): PermissionsString[] {
  const opening: PermissionsString[] = channel.isThreadOnly() ? [] : ["CreatePublicThreads"];
  return channel
    .permissionsFor(bot)
    .missing(["ViewChannel", "ReadMessageHistory", "SendMessagesInThreads", ...opening]);
}

/** Throws a Problem, which is not retried, unless both the person and the bot may use the channel in that way. */
export async function usableChannel(
  directory: Directory,
  person: Speaker,
  written: string,
  use: "post" | "serve",
): Promise<Place> {
  const channel = await directory.channelNamed(written);
  if (!channel || !(await directory.allows(person, channel, ["ViewChannel"]))) {
    throw new Problem(
      `Refused: there is no channel "${cut(written, 100)}" that ${person.name} can see.`,
      "Check its name.",
    );
  }
  const { name } = channel;
  if (use === "post" && !channel.isTextBased())
    throw new Problem(`#${name} takes no messages.`, "In a forum, name one of its posts.");
  if (use === "serve" && !SERVABLE.includes(channel.type))
    throw new Problem(`#${name} is not a text channel or a forum.`, "Name one that is.");
  const writing: PermissionsString[] = ["ViewChannel", channel.isThread() ? "SendMessagesInThreads" : "SendMessages"];
  const isLocked = channel.isThread() && channel.locked;
  if (isLocked || !(await directory.allows(person, channel, writing)))
    throw new Problem(`Refused: ${person.name} may not write in #${name}.`, "Someone who may must ask for it.");
  const bot = await channel.guild.members.fetchMe();
  const lacked = use === "serve" ? lackedToServe(channel, bot) : channel.permissionsFor(bot).missing(writing);
  if (lacked.length === 0) return placeOf(channel);
  throw new Problem(
    `In #${name} the bot lacks ${lacked.map(permissionName).join(", ")}.`,
    "Someone must allow that in the channel's settings.",
  );
}
