import type { Speaker } from "../../lib/access.ts";
import { MINUTE } from "../../lib/time.ts";
import type { Basics } from "../../store/basics.ts";
import { Setting } from "../../store/settings.ts";
import type { Outbox } from "../outbox/outbox.ts";
import type { Inbox } from "./inbox.ts";
import { type Input, messageKey, newContext } from "./input.ts";
import type { Marks } from "./marks.ts";

interface Parts extends Pick<Basics, "config" | "store"> {
  inbox: Inbox;
  marks: Marks;
  outbox: Outbox;
}

export type Written = Omit<Input, "kind" | "person" | "context"> & {
  message: string;
  /** It quotes someone who has no access. */
  untrusted?: boolean;
};

const CROWDED = "Sorry, too many messages are waiting here, and I cannot take more. Please write again in a while.";

/** Puts a person's message in the inbox. Returns the reason if it is past a limit; a flood is told of that once. */
export async function accept(
  parts: Parts,
  conversation: string,
  speaker: Speaker,
  { untrusted, ...written }: Written,
): Promise<string | undefined> {
  const key = messageKey(written.message);
  const refusal = await pastLimit(parts, conversation, speaker, written.at);
  if (refusal) return refuse(parts, conversation, speaker, written, refusal);
  const person = { id: speaker.id, name: speaker.name };
  const isGuest = speaker.tier === "guest";
  const context = {
    ...newContext(key, written.at),
    untrusted: isGuest || untrusted || undefined,
    ceiling: isGuest ? speaker.tier : undefined,
  };
  await parts.inbox.add(
    key,
    conversation,
    { ...written, kind: "message", person, context },
    isGuest ? "after all" : "in order",
  );
  // In a flood of guests, the marks would use up the bot's requests.
  if (written.channel && !isGuest)
    parts.marks.addSoon({ conversation, channel: written.channel, message: written.message });
  return undefined;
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
  // Guests leave half of the room to the team.
  const room = speaker.tier === "guest" ? queue / 2 : queue;
  if (((await parts.inbox.backlog(conversation)).get(conversation) ?? 0) >= room) {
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
  const isGuest = speaker.tier === "guest";
  // One notice serves a whole crowd.
  const lastTold = new Setting<number>(parts.store, `refused/${conversation}/${isGuest ? "guests" : speaker.id}`);
  if (written.at - ((await lastTold.get()) ?? 0) >= MINUTE) {
    await lastTold.set(written.at);
    await parts.outbox.say(`refused/${written.message}`, conversation, { text: isGuest ? CROWDED : text });
  }
  return text;
}
