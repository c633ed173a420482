// The channels of people's that `history.channels` lists.
import { ChannelType, type GuildBasedChannel } from "discord.js";
import type { Place } from "../../core/chat/surface.ts";
import { archivedSince } from "./unlisted.ts";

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
