// What was said before a message in one of an agent's channels, and is not in the session yet.
import type { ReadMessage } from "../../core/chat/surface.ts";
import type { Core } from "../../core/core.ts";
import { anyUntrusted } from "../../core/inbox/distrust.ts";
import { tag } from "../../core/inbox/envelope.ts";
import { isFromGuest, messageKey } from "../../core/inbox/input.ts";
import type { Turn } from "../../core/records/turn.ts";
import { cut, takeWithin } from "../../lib/text/words.ts";
import { roomIn } from "../../pi/window.ts";

/** Before the mention that opens a thread, and in a thread. */
const MOST = { inChannel: 8, inThread: 30 };
const LONGEST = 1500;

export async function leadUpTo(
  core: Core<"chat" | "turns">,
  turn: Turn,
  window: number,
): Promise<{ text: string; untrusted: boolean }> {
  const { surface, inbox, calendar } = core;
  const [first] = turn.inputs;
  const { channel, message = first.copyOf } = first;
  const limit = channel === turn.conversation.anchor ? MOST.inChannel : MOST.inThread;
  const before = channel && message ? await surface.leadUp?.(channel, message, limit, turn.signal) : undefined;
  const unread: ReadMessage[] = [];
  for (const each of before?.toReversed() ?? []) {
    const heard = each.own ? undefined : await inbox.find(messageKey(each.id));
    // The session has that message, and had all before it as its lead-up.
    const isOwnKind = heard?.conversation === turn.conversation.id && isFromGuest(heard.input) === isFromGuest(first);
    if (isOwnKind && !heard.waiting && !turn.inputs.some((input) => input.copyOf === each.id)) break;
    if (each.text.trim() && (!each.own || (await isForOthers(core, turn, each.id)))) unread.push(each);
  }
  const shown = takeWithin(unread, roomIn(window), ({ text }) => Math.min(text.length, LONGEST) + 100).reverse();
  const untrusted = isFromGuest(first) || (await anyUntrusted(core, shown));
  const texts = shown.map(({ author, at, text }) =>
    tag(
      "earlier",
      { from: author.name, at: at ? calendar.moment(at) : undefined, untrusted: untrusted ? "true" : undefined },
      cut(text, LONGEST),
    ),
  );
  return { text: texts.join("\n"), untrusted };
}

/** Whether a post of the bot's is an answer that this session lacks. A guest gets none that may repeat what a member's tools gave. */
async function isForOthers({ outbox, turns }: Core<"chat" | "turns">, turn: Turn, message: string): Promise<boolean> {
  const [, id] = /^turn\/(\d+)\/text/.exec((await outbox.identify(message))?.key ?? "") ?? [];
  const { plan, trace, conversation } = (id && (await turns.get(Number(id)))) || {};
  if (!plan || !trace) return false;
  const [wasGuests, isGuests] = [isFromGuest(plan), isFromGuest(turn.inputs[0])];
  if (wasGuests === isGuests && conversation === turn.conversation.id) return false;
  return wasGuests || !isGuests || trace.tools.length === 0;
}
