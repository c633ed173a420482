import type { Message } from "discord.js";
import type { Core } from "../../core/core.ts";
import { lastPostSince, lastRestore } from "../../core/restored.ts";
import { lazy } from "../../lib/async.ts";

/** For a message that an earlier bot dealt with after the backup that was restored: when that bot last posted there. */
export function answeredBefore(core: Core): (message: Message) => Promise<number | undefined> {
  const restored = lazy(() => lastRestore(core.store).get());
  const lastPosts = new Map<string, number | undefined>();
  return async ({ id, channelId, createdTimestamp, hasThread, thread }) => {
    const restore = await restored();
    if (!restore?.startedAt || createdTimestamp >= restore.startedAt) return undefined;
    // A mention is answered in a thread, which has the message's id.
    for (const channel of hasThread || thread ? [channelId, id] : [channelId]) {
      if (!lastPosts.has(channel)) lastPosts.set(channel, (await lastPostSince(core, restore, { channel }))?.at);
      const postedAt = lastPosts.get(channel);
      if (postedAt && postedAt >= createdTimestamp) return postedAt;
    }
    return undefined;
  };
}
