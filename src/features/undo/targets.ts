import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { reaches, type Speaker } from "../../lib/access.ts";

declare module "../../core/records/turn.ts" {
  interface Trace {
    undone?: boolean;
  }
}

export interface Wish {
  /** The turn whose button was pressed. Without one, the last. */
  turn?: number;
  retry?: NonNullable<Input["once"]>;
}

export interface Targets {
  /** Newest first. */
  turns: StoredTurn[];
  /** What to send again. */
  messages: Input[];
}

const LOOKED_BACK = 500;

/** Which turns a wish takes back. Throws with the reason if it takes none. */
export async function targetsOf(core: Core, conversation: string, person: Speaker, wish: Wish): Promise<Targets> {
  const recent = wish.turn ? [await core.turns.get(wish.turn)] : await core.turns.recent(conversation, LOOKED_BACK);
  const candidates = recent.filter(canBeUndone);
  if (wish.turn && candidates.length === 0) throw new Error("That turn has been undone already, or is too old.");
  const targets = wish.retry ? await backToMessage(core, candidates) : { turns: candidates.slice(0, 1), messages: [] };
  if (targets.turns.length === 0) throw new Error(`There is nothing to ${wish.retry ? "retry" : "undo"} here.`);
  if (!reaches(person.tier, "admin") && targets.turns.some(({ plan }) => plan?.person.id !== person.id)) {
    throw new Error("That turn was someone else's. You may only take back your own; an admin may take back any.");
  }
  return targets;
}

function canBeUndone(turn: StoredTurn | undefined): turn is StoredTurn {
  return Boolean(turn?.endedAt && turn.plan?.agent && !turn.plan.halt && turn.trace && !turn.trace.undone);
}

/** A message's work may take several turns: after a go-ahead, a hand-off or a job, or around a group. */
async function backToMessage({ inbox }: Core, candidates: StoredTurn[]): Promise<Targets> {
  for (const [index, turn] of candidates.entries()) {
    const messages = await inbox.ofTurn(turn.id);
    const isOwnWords = messages.some(({ kind, steers }) => kind === "message" && !steers) && !turn.plan?.card?.approved;
    if (!isOwnWords) continue;
    const turns = candidates.slice(0, index + 1);
    // Turns that nobody asked for, such as a schedule's, did not follow from the message.
    return { turns: turns.filter((each) => each === turn || !each.plan?.trail.unwatched), messages };
  }
  return { turns: [], messages: [] };
}
