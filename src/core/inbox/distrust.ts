import type { Store } from "../../store/store.ts";
import { messageKey } from "./input.ts";

/** Whether any of these chat messages is a post of ours with untrusted text, or another's that was an event. */
export async function anyUntrusted({ db }: Store, messages: string[]): Promise<boolean> {
  if (messages.length === 0) return false;
  const events = db.selectFrom("inbox").select("id").where("kind", "=", "event");
  if (await events.where("key", "in", messages.map(messageKey)).executeTakeFirst()) return true;
  const posts = db.selectFrom("outbox").select("id").where("untrusted", "=", 1);
  return (await posts.where("message", "in", messages).executeTakeFirst()) !== undefined;
}
