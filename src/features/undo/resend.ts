import type { Core } from "../../core/core.ts";
import { type Input, isFromGuest, messageKey, newContext, revised } from "../../core/inbox/input.ts";
import type { Turn } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import type { Speaker } from "../../lib/access.ts";

/** The messages as they stand now, without those that are deleted. It may ask the chat, so not in a transaction. */
export async function asTheyStand(
  { inbox, surface }: Core<"chat">,
  { conversation, signal }: Turn,
  messages: Input[],
): Promise<Input[]> {
  const standing: Input[] = [];
  for (const input of messages) {
    const { channel, message = input.copyOf } = input;
    const unheard = channel && message ? await surface.reread?.(channel, message, signal) : undefined;
    const now = unheard ?? (message ? (await inbox.find(messageKey(message)))?.input.now : undefined);
    if (now === "deleted") continue;
    const words = revised(input, now);
    const answered = input.replyTo && (await surface.changeTo?.(conversation, input.replyTo));
    // The same goes for the message that it replies to.
    const enclosures = words.enclosures?.flatMap((each) =>
      each.kind !== "reply-to" || !answered ? each : answered.text ? { ...each, text: answered.text } : [],
    );
    standing.push({ ...words, enclosures });
  }
  return standing;
}

/** Puts copies of the messages first in the inbox. Call it in one of the retry's commits. */
export async function sendAgain(
  { inbox, clock }: Core<"chat">,
  { conversation, inputs: [{ context: retrying, undo }] }: Turn,
  asker: Speaker,
  { messages, work }: { messages: Input[]; work: StoredTurn[] },
): Promise<void> {
  const called = work.flatMap(({ plan, trace }) => [
    ...(plan?.context.alreadyCalled ?? []),
    ...(trace?.tools ?? []).flatMap(({ name, result }) => (result === "ran" ? name : [])),
  ]);
  for (const [index, { message, steers: _, marked: __, now: ___, ...words }] of messages.entries()) {
    const context = {
      ...words.context,
      ...newContext(retrying.requestId, clock()),
      ceiling: isFromGuest(words) ? words.context.ceiling : asker.id === words.person.id ? undefined : asker.tier,
      alreadyCalled: [...new Set(called)],
    };
    const copy = { ...words, copyOf: message ?? words.copyOf, once: undo?.retry, context };
    await inbox.add(`${retrying.requestId}/${index}`, conversation.id, copy, "first");
  }
}
