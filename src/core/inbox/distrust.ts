import type { Store } from "../../store/store.ts";
import type { Outbox } from "../outbox/outbox.ts";
import { messageKey } from "./input.ts";

/** Whether any of these chat messages is a post of ours with untrusted text, or another's that was an event. */
export async function anyUntrusted(
  { store, outbox }: { store: Store; outbox: Outbox },
  messages: string[],
): Promise<boolean> {
  if (messages.length === 0) return false;
  const events = store.db.selectFrom("inbox").select("id").where("kind", "=", "event");
  const event = await events.where("key", "in", messages.map(messageKey)).executeTakeFirst();
  return event !== undefined || outbox.anyUntrusted(messages);
}
