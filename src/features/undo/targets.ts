import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { reaches, type Speaker } from "../../lib/access.ts";
import { isOpenToUndo, LOOKED_BACK, nothingTo, turnAt } from "./aim.ts";
import type { UndoRequest } from "./request.ts";
import { handOffsIn } from "./steps.ts";

export interface Targets {
  /** To take back, newest first. */
  turns: StoredTurn[];
  /** What to send again. */
  messages?: Input[];
  /** All that has followed from those, even if it is undone already. */
  work?: StoredTurn[];
  /** The earlier undo that the request is aimed at, with the turns that it took back, newest first. */
  earlier?: { id: number; turns: StoredTurn[] };
}

/** What a request acts on, once the turn that it is aimed at has ended. Throws with the reason if that is nothing. */
export async function targetsOf(core: Core<"chat" | "turns">, person: Speaker, request: UndoRequest): Promise<Targets> {
  const aimed = await core.turns.get((await turnAt(core, request)) ?? 0);
  if (!aimed) throw request.row ? new Error("That message was dropped, so nothing came of it.") : nothingTo(request);
  const targets = await (request.redo || request.rest ? ofUndo(core, aimed, request) : ofTurn(core, aimed, request));
  requireOwn(person, [
    ...(targets.work ?? targets.turns),
    ...(targets.earlier ? [aimed, ...targets.earlier.turns] : []),
  ]);
  if (request.retry && (await awaitsHandOff(core, aimed.conversation, targets.turns))) {
    throw new Error(
      "A hand-off of that message is still under way, and a retry would send it twice. Wait for its answer, or stop it in the other agent's channel.",
    );
  }
  return targets;
}

export function requireOwn({ id, tier }: Speaker, turns: StoredTurn[]): void {
  if (reaches(tier, "admin") || turns.every(({ plan, person }) => (plan?.person.id ?? person) === id)) return;
  throw new Error("That was someone else's. You may only undo or redo your own work; an admin may anyone's.");
}

async function ofTurn(core: Core<"chat" | "turns">, aimed: StoredTurn, request: UndoRequest): Promise<Targets> {
  if (!(request.retry && aimed.trace?.undone) && !(await isOpenToUndo(core, aimed))) {
    throw new Error("That turn has been undone already, is too old, or was answered by nobody.");
  }
  if (!request.retry) return { turns: [aimed] };
  const recent = await core.turns.recent(aimed.conversation, LOOKED_BACK);
  for (let turn: StoredTurn | undefined = aimed; turn; turn = await causeOf(core, turn, recent)) {
    const messages = await ownWordsIn(core, turn);
    if (messages.length === 0) continue;
    const work = await workOf(core, turn, recent);
    return { turns: work.filter(({ trace }) => !trace?.undone), messages, work };
  }
  throw new Error("That go-ahead was for work that no message here began, so there is nothing to retry.");
}

/** A go-ahead is not sent again. It leads back to the turn that raised its card, and that to the first of its request. */
async function causeOf(
  { cards }: Core<"chat">,
  { id, plan }: StoredTurn,
  recent: StoredTurn[],
): Promise<StoredTurn | undefined> {
  const raisedBy = plan?.card && (await cards.get(plan.card.id))?.card.turn;
  const earlier = recent.filter((each) => each.id < id);
  if (raisedBy) return earlier.find((each) => each.id === raisedBy);
  return earlier.findLast((each) => each.plan?.context.requestId === plan?.context.requestId);
}

/** To reverse a retry, what it led to has to go first. So it is with the reversal of that. */
async function ofUndo(
  core: Core<"chat" | "turns">,
  { id, conversation, requestId, trace }: StoredTurn,
  { rest }: UndoRequest,
): Promise<Targets> {
  const stored = async (ids: number[] = []): Promise<StoredTurn[]> =>
    (await Promise.all(ids.map((each) => core.turns.get(each)))).flatMap((turn) => turn ?? []);
  const earlier = { id, turns: (await stored(trace?.undid)).filter((turn) => turn.trace?.undoing?.by === id) };
  if (earlier.turns.length === 0)
    throw new Error("That undo has been reversed or replaced, is too old, or did nothing.");
  if (rest) return { turns: [], earlier };
  const recent = await core.turns.recent(conversation, LOOKED_BACK);
  const again = recent.findLast((turn) => turn.id > id && turn.requestId === requestId);
  const made = again ? await workOf(core, again, recent) : await stored(trace?.redid);
  return { turns: made.filter((turn) => turn.trace && !turn.trace.undone), earlier };
}

async function awaitsHandOff(
  { inbox, cards }: Core<"chat">,
  conversation: string,
  turns: StoredTurn[],
): Promise<boolean> {
  if (turns.every(({ trace }) => handOffsIn(trace?.tools ?? []) === 0)) return false;
  const { waiting, taken } = await inbox.unanswered();
  const isAnswer = ({ kind, context }: Input): boolean =>
    kind !== "message" && turns.some(({ plan }) => plan?.context.requestId === context.requestId);
  const open = [...waiting, ...taken, ...(await cards.openIn())];
  return (
    waiting.some(isAnswer) ||
    open.some(({ context }) => context.askedBy?.some((by) => by.conversation === conversation))
  );
}

/** The messages that began a turn, unless they were a go-ahead, and those that steered it. */
async function ownWordsIn({ inbox }: Core<"chat">, { id, plan }: StoredTurn): Promise<Input[]> {
  return (await inbox.ofTurn(id)).filter(({ kind, steers }) => kind === "message" && (steers || !plan?.card?.approved));
}

/**
 * A message's turn, and the later ones that followed from it: after a go-ahead, a hand-off or a job, or around a group.
 * Not a schedule's, nor another message's, nor what that set going.
 */
async function workOf(core: Core<"chat">, first: StoredTurn, recent: StoredTurn[]): Promise<StoredTurn[]> {
  const own = [first];
  const others = recent.filter(({ id }) => id < first.id);
  for (const turn of recent.filter(({ id }) => id > first.id).toReversed()) {
    if (!turn.trace?.undone && !(await isOpenToUndo(core, turn))) continue;
    const { card, context } = turn.plan ?? {};
    const sharesRequest = ({ plan }: StoredTurn): boolean => plan?.context.requestId === context?.requestId;
    const raisedBy = card && (await core.cards.get(card.id))?.card.turn;
    // A card that was answered in another agent's channel begins a request that no turn here shares.
    const isUnclaimed =
      !card &&
      !context?.unwatched &&
      !context?.askedBy?.length &&
      turn.person === first.person &&
      !others.some(sharesRequest);
    const follows = own.some((each) => each.id === raisedBy || sharesRequest(each)) || isUnclaimed;
    (follows && (await ownWordsIn(core, turn)).length === 0 ? own : others).unshift(turn);
  }
  return own;
}
