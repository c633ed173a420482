import { SECOND } from "../../lib/time.ts";
import type { Store } from "../../store/store.ts";
import type { ReadMessage, Surface } from "../chat/surface.ts";
import { messageKey } from "./input.ts";

/** For asking the chat about the writers' roles, one by one. */
const PATIENCE = 2 * SECOND;

/** Whether any of these chat messages is a post of ours with untrusted text, or another's that was an event. */
export async function anyMarked({ db }: Store, messages: string[]): Promise<boolean> {
  if (messages.length === 0) return false;
  const events = db.selectFrom("inbox").select("id").where("kind", "=", "event");
  if (await events.where("key", "in", messages.map(messageKey)).executeTakeFirst()) return true;
  const posts = db.selectFrom("outbox").select("id").where("untrusted", "=", 1);
  return (await posts.where("message", "in", messages).executeTakeFirst()) !== undefined;
}

/** The same, or written by another bot or someone without access. A writer who could not be asked about in time counts. */
export async function anyUntrusted(
  { store, surface }: { store: Store; surface: Surface },
  messages: ReadMessage[],
): Promise<boolean> {
  const others = messages.filter(({ own }) => !own);
  if (
    others.some(({ automatic }) => automatic) ||
    (await anyMarked(
      store,
      messages.map(({ id }) => id),
    ))
  )
    return true;
  const until = performance.now() + PATIENCE;
  for (const author of new Map(others.map(({ author }) => [author.id, author])).values()) {
    if (performance.now() > until || !(await surface.admit(author))) return true;
  }
  return false;
}
