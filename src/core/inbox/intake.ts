import type { Config } from "../../config/schema.ts";
import type { Speaker } from "../../lib/access.ts";
import type { Log } from "../../lib/log.ts";
import { type Clock, MINUTE, SECOND } from "../../lib/time.ts";
import type { Timers } from "../../lib/timers.ts";
import { Setting } from "../../store/settings.ts";
import type { Store } from "../../store/store.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Surface } from "../chat/surface.ts";
import type { Outbox } from "../outbox/outbox.ts";
import type { Inbox } from "./inbox.ts";
import { type Input, newTrail } from "./input.ts";

interface Parts extends MarkParts {
  config: Config;
  inbox: Inbox;
  outbox: Outbox;
  clock: Clock;
  timers: Timers;
}

interface MarkParts {
  store: Store;
  conversations: Conversations;
  surface: Surface;
  log: Log;
}

const MARK_AFTER = 0.4 * SECOND;
const MARKS_PER_SECOND = 3;
const latestMarks = new WeakMap<Surface, number[]>();

export type Written = Omit<Input, "kind" | "person" | "trail"> & { message: string };

export function messageKey(message: string): string {
  return `message/${message}`;
}

/** Puts a person's message in the inbox. Returns the reason if it is past a limit; a flood is told of that once. */
export async function accept(
  parts: Parts,
  conversation: string,
  speaker: Speaker,
  written: Written,
): Promise<string | undefined> {
  const key = messageKey(written.message);
  const refusal = await pastLimit(parts, conversation, speaker, written.at);
  if (refusal) return refuse(parts, conversation, speaker, written, refusal);
  const person = { id: speaker.id, name: speaker.name };
  await parts.inbox.add(key, conversation, { ...written, kind: "message", person, trail: newTrail(key, written.at) });
  if (parts.surface.can.react) {
    const warn = (error: unknown): void => parts.log.debug({ err: error }, "a waiting message was not marked");
    parts.store.afterCommit(() =>
      parts.timers.after(MARK_AFTER, () => markIfWaiting(parts, conversation, key).catch(warn)),
    );
  }
  return undefined;
}

/** Marks share the chat's rate limit with answers, so one that would be gone at once, or is one of a crowd, is left out. */
async function markIfWaiting(parts: Parts, conversation: string, key: string): Promise<void> {
  const { store, inbox, surface, clock } = parts;
  const recent = (latestMarks.get(surface) ?? []).filter((at) => at > clock() - SECOND);
  if (recent.length >= MARKS_PER_SECOND || !(await inbox.find(key))?.waiting) return;
  latestMarks.set(surface, [...(latestMarks.get(surface) ?? []).slice(-MARKS_PER_SECOND), clock()]);
  await store.transaction(async () => {
    // Its row is locked from here on, so whoever takes it later sees that it is marked.
    await inbox.amend(key, { marked: true });
    const found = await inbox.find(key);
    if (found?.waiting) await markWaiting(parts, conversation, [found.input], true);
  });
}

/** Puts the mark on the messages that are to have one, or takes it off. Nothing waits for the chat. */
export async function markWaiting(
  { store, conversations, surface, log }: MarkParts,
  conversation: string,
  inputs: Input[],
  waiting: boolean,
): Promise<void> {
  const messages = inputs.flatMap(({ marked, message }) => (marked && message) || []);
  const place = messages.length > 0 && (await conversations.get(conversation));
  if (!place) return;
  const warn = (error: unknown): void => log.debug({ err: error }, "a waiting mark was not changed");
  store.afterCommit(() => {
    for (const message of messages) surface.markWaiting?.(place, message, waiting).catch(warn);
  });
}

export async function pastLimit(
  parts: Pick<Parts, "config" | "inbox">,
  conversation: string,
  speaker: Speaker,
  at: number,
): Promise<string | undefined> {
  const { queue, messagesPerMinute } = parts.config.limits;
  // The owner is trusted to keep many agents busy at once, so each conversation counts by itself.
  const within = speaker.tier === "owner" ? conversation : undefined;
  // A catch-up may already have taken hours of later messages from other channels.
  if ((await parts.inbox.sentBetween(speaker.id, at - MINUTE, at, within)) >= messagesPerMinute) {
    return `That is more than ${messagesPerMinute} messages in a minute, the limit. The ones past it are not taken: wait a minute and send them again, or raise limits.messagesPerMinute.`;
  }
  if (((await parts.inbox.backlog(conversation)).get(conversation) ?? 0) >= queue) {
    return `${queue} messages are waiting here, the limit. Further ones are not taken: send them again when these are answered, or raise limits.queue.`;
  }
  return undefined;
}

async function refuse(
  parts: Parts,
  conversation: string,
  speaker: Speaker,
  written: Written,
  text: string,
): Promise<string> {
  const lastTold = new Setting<number>(parts.store, `refused/${conversation}/${speaker.id}`);
  if (written.at - ((await lastTold.get()) ?? 0) >= MINUTE) {
    await lastTold.set(written.at);
    await parts.outbox.say(`refused/${written.message}`, conversation, { text });
  }
  return text;
}
