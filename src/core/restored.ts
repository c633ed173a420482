// A restored store knows nothing of what happened after its backup. The chat does: where the bot has posted since, the
// work that the backup holds has been done, or overtaken.
import pLimit from "p-limit";
import { SECOND } from "../lib/time.ts";
import { sleep } from "../lib/timers.ts";
import { Setting } from "../store/settings.ts";
import type { Store } from "../store/store.ts";
import type { Conversation } from "./chat/conversations.ts";
import type { Core } from "./core.ts";
import type { Feature } from "./feature.ts";

interface Restore {
  backedUpAt: number;
  /** When the bot first started on it. Posts from before this are an earlier bot's. */
  startedAt?: number;
  isSettled?: boolean;
}

/** Between this machine's clock and the chat's. */
const SKEW = 5 * SECOND;
const LOOKS_AT_ONCE = 8;
const NOTICE =
  "The bot was restored from a backup, and does not know what happened here after it. Messages from before its last " +
  "post are skipped, cards are closed, and unfinished work is set aside, so that nothing runs twice. Send again what still matters.";

const noticeKey = (conversation: string, postedAt: number): string => `restored/${conversation}/${postedAt}`;

export const lastRestore = (store: Store): Setting<Restore> => new Setting(store, "restored");

export async function noteRestore(store: Store, backedUpAt: number): Promise<void> {
  // The backup may be of a store that was itself restored and never started.
  const earlier = await lastRestore(store).get();
  await lastRestore(store).set({ backedUpAt: earlier && !earlier.isSettled ? earlier.backedUpAt : backedUpAt });
}

/** Before anything is posted or run. A crash in the middle only repeats it. */
export async function settleRestore(core: Core<"chat" | "turns">, features: Feature[]): Promise<void> {
  const { store, surface, conversations, clock } = core;
  const restore = surface.lastOwnPost && (await lastRestore(store).get());
  if (!restore || restore.isSettled) return;
  const started = { ...restore, startedAt: clock() };
  const places = (await conversations.all()).filter(({ id, channel }) => channel && conversations.isOurs(id));
  await pLimit(LOOKS_AT_ONCE).map(places, async (conversation) => {
    const post = await lastPostSince(core, started, conversation);
    if (post) await setAside(core, features, conversation.id, post.at);
  });
  await lastRestore(store).set({ ...started, isSettled: true });
}

export async function untilRestoreSettled({ store, surface, timers, log }: Core<"chat">): Promise<void> {
  for (let waited = false; surface.lastOwnPost; waited = true) {
    const restore = await lastRestore(store).get();
    if (!restore || restore.isSettled) return;
    if (!waited) log.info("waiting for roundtable start to compare the restored store with the chat");
    await sleep(timers, SECOND);
  }
}

/** The last post that an earlier bot made in a channel after the backup. */
export async function lastPostSince(
  { surface, outbox }: Core<"chat">,
  { backedUpAt, startedAt = Infinity }: Restore,
  place: Pick<Conversation, "channel">,
): Promise<{ id: string; at: number } | undefined> {
  for (let before = startedAt; ; ) {
    const post = await surface.lastOwnPost?.(place, { after: backedUpAt - SKEW, before });
    if (!post || !(await outbox.identify(post.id))) return post;
    before = post.at;
  }
}

export function sayRestored({ outbox }: Core<"chat">, conversation: string, postedAt: number): Promise<void> {
  return outbox.sayOnce(noticeKey(conversation, postedAt), conversation, { text: NOTICE });
}

function setAside(
  core: Core<"chat" | "turns">,
  features: Feature[],
  conversation: string,
  postedAt: number,
): Promise<void> {
  const { store, turns, inbox, cards, stops, outbox } = core;
  return store.transaction(async () => {
    await turns.lock(conversation);
    await inbox.drop(conversation);
    for (const { id } of await turns.running(conversation)) await turns.end(id);
    // On a second try after a crash, what waits to be sent is from the first.
    if ((await outbox.rowsOf(noticeKey(conversation, postedAt))).length === 0) await outbox.giveUp(conversation);
    for (const card of await cards.openIn(conversation))
      await cards.settle(card, "Closed: the bot was restored from a backup.");
    await stops.stopJobs({ conversation, by: "a restore" });
    for (const feature of features) await feature.setAside?.(conversation, postedAt);
    await sayRestored(core, conversation, postedAt);
  });
}
