import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import { canBeUndone, type StoredTurn } from "../../core/records/turns.ts";
import { reaches, type Speaker } from "../../lib/access.ts";
import { handOffsIn, mayChangeRecords } from "./steps.ts";

export interface UndoRequest {
  /** The turn whose button was pressed. Without one, the last. */
  turn?: number;
  retry?: NonNullable<Input["once"]>;
}

interface Targets {
  /** Newest first. */
  turns: StoredTurn[];
  /** What to send again. */
  messages: Input[];
}

const LOOKED_BACK = 500;

/** Which turns a request takes back. Throws with the reason if it takes none. */
export async function targetsOf(
  core: Core,
  conversation: string,
  person: Speaker,
  request: UndoRequest,
): Promise<Targets> {
  const recent = request.turn
    ? [await core.turns.get(request.turn)]
    : await core.turns.recent(conversation, LOOKED_BACK);
  const candidates = recent.filter(canBeUndone);
  if (request.turn && candidates.length === 0) throw new Error("That turn has been undone already, or is too old.");
  const last = candidates.filter((turn) => request.turn || !wasSilentCheck(turn)).slice(0, 1);
  const targets = request.retry ? await backToMessage(core, candidates) : { turns: last, messages: [] };
  if (targets.turns.length === 0) throw new Error(`There is nothing to ${request.retry ? "retry" : "undo"} here.`);
  if (!reaches(person.tier, "admin") && targets.turns.some(({ plan }) => plan?.person.id !== person.id)) {
    throw new Error("That turn was someone else's. You may only take back your own; an admin may take back any.");
  }
  if (request.retry && (await awaitsHandOff(core, conversation, targets.turns))) {
    throw new Error(
      "A hand-off of that message is still under way, and a retry would send it twice. Wait for its answer, or stop it in the other agent's channel.",
    );
  }
  return targets;
}

/** A schedule or a trigger that only looked, and kept silent, is not what a person means by the last turn. */
function wasSilentCheck({ plan, trace }: StoredTurn): boolean {
  if (!plan?.maySkip || !trace || trace.changedFiles) return false;
  return trace.outcome?.kind === "answered" && !trace.outcome.answer && !trace.tools.some(mayChangeRecords);
}

async function awaitsHandOff({ inbox, cards }: Core, conversation: string, turns: StoredTurn[]): Promise<boolean> {
  if (turns.every(({ trace }) => handOffsIn(trace?.tools ?? []) === 0)) return false;
  const { waiting, taken } = await inbox.unanswered();
  const isAnswer = ({ kind, trail }: Input): boolean =>
    kind !== "message" && turns.some(({ plan }) => plan?.trail.errand === trail.errand);
  const open = [...waiting, ...taken, ...(await cards.openIn())];
  return (
    waiting.some(isAnswer) || open.some(({ trail }) => trail.askedBy?.some((by) => by.conversation === conversation))
  );
}

/** A message's work may take several turns: after a go-ahead, a hand-off or a job, or around a group. */
async function backToMessage(core: Core, candidates: StoredTurn[]): Promise<Targets> {
  for (const [index, turn] of candidates.entries()) {
    const messages = await core.inbox.ofTurn(turn.id);
    const isOwnWords = messages.some(({ kind, steers }) => kind === "message" && !steers) && !turn.plan?.card?.approved;
    if (!isOwnWords) continue;
    const turns = await workOf(core, turn, candidates.slice(0, index), candidates.slice(index + 1));
    return { turns, messages };
  }
  return { turns: [], messages: [] };
}

/** A message's turn, and the later ones that followed from it: not a schedule's, nor what an earlier message set going. */
async function workOf(
  { cards }: Core,
  first: StoredTurn,
  later: StoredTurn[],
  earlier: StoredTurn[],
): Promise<StoredTurn[]> {
  const own = [first];
  const others = [...earlier];
  for (const turn of later.toReversed()) {
    const { card, trail } = turn.plan ?? {};
    const sharesErrand = ({ plan }: StoredTurn): boolean => plan?.trail.errand === trail?.errand;
    const raisedBy = card && (await cards.get(card.id))?.card.turn;
    // A card that was answered in another agent's channel begins an errand that no turn here shares.
    const isUnclaimed = !card && !trail?.unwatched && !trail?.askedBy?.length && !others.some(sharesErrand);
    const follows = own.some((each) => each.id === raisedBy || sharesErrand(each)) || isUnclaimed;
    (follows ? own : others).unshift(turn);
  }
  return own;
}
