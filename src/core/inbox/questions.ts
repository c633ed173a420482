import type { Store } from "../../store/store.ts";
import { messageKey } from "./input.ts";

const MOST_MESSAGES = 5;
/** Between a question and its last answer. */
const MOST_TURNS = 100;

/**
 * The ids of the chat messages that an agent's answer goes back to, in its own conversation: what a person wrote, or a
 * teammate's request. It reads only keys, which outlast trimming.
 */
export async function questionsBehind({ db }: Store, answer: string): Promise<string[]> {
  const post = await db.selectFrom("outbox").select("bundle").where("message", "=", answer).executeTakeFirst();
  const id = Number(/^turn\/(\d+)$/.exec(post?.bundle ?? "")?.[1] ?? 0);
  const turn = await db
    .selectFrom("turns")
    .select(["conversation", "request_id"])
    .where("id", "=", id)
    .executeTakeFirst();
  if (!turn) return [];
  const ofRequest = db
    .selectFrom("turns")
    .select("id")
    .where("conversation", "=", turn.conversation)
    .where("id", "<=", id)
    .where("request_id", "=", turn.request_id)
    .orderBy("id", "desc")
    .limit(MOST_TURNS);
  const asked = await db
    .selectFrom("inbox")
    .leftJoin("outbox", "outbox.bundle", "inbox.key")
    .select(["inbox.key", "inbox.turn", "outbox.message"])
    .where("inbox.turn", "in", ofRequest)
    .where("inbox.kind", "in", ["message", "request"])
    .orderBy("inbox.id")
    .orderBy("outbox.id")
    .execute();
  const heard = messageKey("");
  return asked
    .filter((row) => row.turn === asked.at(-1)?.turn)
    .flatMap(({ key, message }) => (key.startsWith(heard) ? key.slice(heard.length) : (message ?? [])))
    .slice(0, MOST_MESSAGES);
}
