// All of a turn that is in the database. Call these in the commits of the turn that undoes or redoes it.
import type { Core } from "../../core/core.ts";
import { note } from "../../core/inbox/envelope.ts";
import { bundleOfTurn, type Trace, type Turn } from "../../core/records/turn.ts";
import type { StoredTurn } from "../../core/records/turns.ts";
import { plain } from "../../lib/text/fence.ts";
import { buttonFor } from "./request.ts";

const CARD_CLOSED = "It began with the answer to a card. That card stays closed, so nothing waits for it any more.";

export async function amendTrace(
  { turns }: Core<"turns">,
  id: number,
  change: (trace: Trace) => Partial<Trace>,
): Promise<void> {
  const { plan, trace } = (await turns.get(id)) ?? {};
  if (trace) await turns.save(id, plan, { ...trace, ...change(trace) });
}

/** Returns what had to be left. */
export async function undoRecords(
  core: Core<"chat" | "turns">,
  turn: Turn,
  target: StoredTurn,
  by: string,
): Promise<string[]> {
  const { sessions, cards, outbox, revisions } = core;
  const { id, conversation } = target;
  for (const card of await cards.openIn(conversation)) {
    if (card.turn !== id) continue;
    const outcome = "Cancelled: its turn was undone.";
    // Its own agent is to forget the card, but one that waits for an answer must hear of it.
    await (card.context.askedBy?.length ? cards.cancel(card, outcome) : cards.settle(card, outcome));
  }
  const left = await revisions.undo(target, turn.id);
  await sessions.withdraw(conversation, id);
  await amendTrace(core, id, () => ({ undone: true }));
  await outbox.stamp(bundleOfTurn(id), conversation, `↩️ Undone by ${plain(by)}`);
  return left;
}

/** Returns what had to be left. */
export async function redoRecords(
  core: Core<"chat" | "turns">,
  turn: Turn,
  undo: number,
  targets: StoredTurn[],
  by: string,
): Promise<string[]> {
  const { sessions, outbox, revisions } = core;
  const { id: conversation } = turn.conversation;
  const mark = `↪️ Redone by ${plain(by)}`;
  // An undo that failed part-way has changed only files.
  const undone = targets.filter(({ trace }) => trace?.undone);
  const left = await revisions.redo(undo, undone);
  for (const { id } of undone) {
    await sessions.reinstate(conversation, id);
    await outbox.stamp(bundleOfTurn(id), conversation, mark, [buttonFor("undo", id)]);
  }
  for (const { id, trace } of targets) {
    left.push(...(trace?.undoing?.ends ?? []));
    await amendTrace(core, id, ({ redos = 0 }) => ({ undone: undefined, undoing: undefined, redos: redos + 1 }));
  }
  await sessions.withdraw(conversation, undo);
  await outbox.stamp(bundleOfTurn(undo), conversation, mark);
  return left;
}

/** The agent forgets the turns, and would not know that anything of them is left, or that a card had its answer. */
export function wordOfUndo(undone: StoredTurn[], left: string[]): string | undefined {
  const lines = [
    ...(undone.at(-1)?.plan?.card ? [CARD_CLOSED] : []),
    ...(left.length > 0 ? ["These things were not taken back:", ...left] : []),
  ];
  return lines.length > 0 ? `A turn of yours was undone and removed. ${lines.join("\n")}` : undefined;
}

/** Leaves word for the agent of the newest of these turns. */
export async function tellAgent(
  { sessions }: Core<"turns">,
  turn: Turn,
  [about]: StoredTurn[],
  word?: string,
): Promise<void> {
  const agent = about?.plan?.agent;
  const opened = word && agent && (await sessions.open(turn, agent));
  if (opened) await sessions.addNote(opened, turn.id, note(word));
}
