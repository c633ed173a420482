import type { Input } from "../../../core/inbox/input.ts";
import { brief } from "../../../lib/text/words.ts";
import { MINUTE } from "../../../lib/time.ts";
import { placeOf, type Viewer } from "./viewer.ts";
import type { Unanswered } from "./views.ts";

const TURNS_LOOKED_AT = 1000;
const MOST = 50;
const STALLED = "It is waiting, and no turn is running there. Check that the bot is running.";

/** Messages that wait with nobody on them, that were not taken, or whose turn ended without an answer. */
export async function unanswered(viewer: Viewer): Promise<Unanswered> {
  const { store, turns, inbox, clock, secrets } = viewer.app.core;
  const conversations = await viewer.conversations();
  const found: Unanswered = [];
  const add = (id: string, inputs: Input[], reason: string, turn?: number): void => {
    const [conversation, input] = [conversations.get(id), inputs.find(({ kind }) => kind === "message")];
    if (!conversation || !input) return;
    const text = brief(secrets.redact(input.text), 200);
    found.push({ place: placeOf(conversation), turn, author: input.person.name, text, at: input.at, reason });
  };

  const busy = new Set((await turns.running()).map(({ conversation }) => conversation));
  for (const id of (await inbox.backlog()).keys()) {
    if (busy.has(id)) continue;
    const overdue = (await inbox.waiting(id)).filter(({ at }) => at < clock() - MINUTE);
    add(id, overdue, STALLED);
  }
  const cursors = await store.db.selectFrom("cursors").selectAll().where("unheard", "is not", null).execute();
  for (const { channel, unheard } of cursors) {
    const conversation = conversations.values().find((each) => each.channel === channel);
    if (conversation && unheard) found.push({ place: placeOf(conversation), reason: unheard });
  }
  const answered = new Set<string>();
  for (const { id, conversation, requestId, trace } of await turns.recent(undefined, TURNS_LOOKED_AT)) {
    const outcome = trace?.outcome;
    if (!outcome || found.length >= MOST) continue;
    if (["answered", "waiting"].includes(outcome.kind)) answered.add(requestId);
    else if (!answered.has(requestId))
      add(conversation, await inbox.ofTurn(id), outcome.notice ?? "Nobody was to speak.", id);
  }
  return found;
}
