import type { Surface } from "../chat/surface.ts";
import type { Inbox } from "./inbox.ts";
import { type Input, messageKey, revised } from "./input.ts";

/**
 * Makes messages say what the chat now says, where an edit or a deletion went unheard. They either still wait, or
 * belong to `turn`, which must not have read them yet. Returns whether any changed. It may ask the chat, so it must
 * not be called in a transaction.
 */
export async function refreshMessages(
  { surface, inbox }: { surface: Surface; inbox: Inbox },
  inputs: Input[],
  signal: AbortSignal,
  turn?: number,
): Promise<boolean> {
  let changed = false;
  for (const { kind, channel, message } of inputs) {
    const now = kind === "message" && channel && message && (await surface.reread?.(channel, message, signal));
    if (!now) continue;
    const key = messageKey(message);
    const stored = (await inbox.find(key))?.input;
    if (!stored) continue;
    const next = now === "deleted" ? undefined : { ...revised(stored, now), edited: true };
    if (JSON.stringify(next) === JSON.stringify(stored)) continue;
    await inbox.revise(key, next, turn);
    changed = true;
  }
  return changed;
}
