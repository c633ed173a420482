// Which turn a command means. That is settled as it is given, since other turns may run before its own does.
import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import { bundleOfTurn } from "../../core/records/turn.ts";
import { canBeUndone, type StoredTurn } from "../../core/records/turns.ts";
import type { Speaker } from "../../lib/access.ts";
import { type Aim, isPlainUndo, type UndoRequest } from "./request.ts";

export const LOOKED_BACK = 500;

/** Call it with the conversation locked, so that no turn begins or ends meanwhile. Throws if nothing is meant. */
export async function aimOf(
  core: Core<"chat" | "turns">,
  conversation: string,
  person: Speaker,
  request: UndoRequest,
): Promise<Aim> {
  const { turns, inbox } = core;
  const recent = await turns.recent(conversation, LOOKED_BACK);
  const running = recent.find(({ endedAt }) => endedAt === null);
  const begun = running ? await inbox.ofTurn(running.id) : [];
  const waiting = await inbox.waiting(conversation);
  const inputs = [...begun, ...waiting];
  const pending = inputs.flatMap(({ undo }) => undo ?? []);
  if (!pending.every(isPlainUndo)) throw new Error("A retry or a redo is under way here. Ask again when it is done.");

  if (request.redo) {
    const turn = pending.length > 0 ? running?.id : await lastUndo(core, recent);
    return found({ turn, row: waiting.findLast(({ undo }) => undo)?.row }, request);
  }
  const isOwnMessage = ({ kind, person: { id } }: Input): boolean =>
    id === person.id && (kind === "message" || (kind === "choice" && !request.retry));
  // An undo takes the turn before those that waiting undos have claimed. A retry means the last message in any case.
  const claims = request.retry ? [] : inputs;
  // Messages that wait together become one turn, so an undo that follows them has claimed them all.
  const lastClaimed = Math.max(0, ...claims.map((input) => (input.person.id === person.id && input.undo?.row) || 0));
  const message = waiting.findLast((input) => isOwnMessage(input) && input.row > lastClaimed);
  if (message) return { row: message.row };

  const claimed = await Promise.all(claims.flatMap(({ undo }) => (undo ? turnAt(core, undo) : [])));
  const free = recent.filter(({ id }) => !claimed.includes(id));
  const last = await lastEnded(core, free, request);
  if (running && free.includes(running) && isMeant(core, begun, request)) {
    const isOwn = running.person === person.id;
    const isAwaited = isOwn && (begun.some(isOwnMessage) || !begun[0]?.context.unwatched);
    const isShown = (await core.outbox.rowsOf(bundleOfTurn(running.id))).length > 0;
    // Another's turn may begin just as someone takes back their own.
    if (isAwaited || !last || (isOwn ? isShown : last.person !== person.id)) return { turn: running.id };
  }
  return found({ turn: last?.id }, request);
}

export async function turnAt({ inbox }: Core<"chat">, { turn, row }: Aim): Promise<number | undefined> {
  return row === undefined ? turn : inbox.turnOf(row);
}

/** A message that was refused, or stopped before any agent had it, is still the last one. */
export async function isOpenToUndo({ inbox }: Core<"chat">, turn: StoredTurn): Promise<boolean> {
  const { id, endedAt, trace } = turn;
  if (endedAt === null || !trace || trace.undone || trace.outcome?.kind === "skipped") return false;
  const hasAgent: boolean = canBeUndone(turn);
  return hasAgent || (await inbox.ofTurn(id)).some(({ kind }) => kind === "message");
}

export function nothingTo({ retry, redo }: UndoRequest): Error {
  return new Error(`There is nothing to ${retry ? "retry" : redo ? "redo" : "undo"} here.`);
}

function found(aim: Aim, request: UndoRequest): Aim {
  if (aim.turn === undefined && aim.row === undefined) throw nothingTo(request);
  return aim;
}

/** Whether a running turn is an agent's, and for a retry, one that has a message. */
function isMeant({ inputKinds }: Core<"turns">, inputs: Input[], { retry }: UndoRequest): boolean {
  return inputs.some(({ kind }) => (retry ? kind === "message" : !inputKinds[kind]?.handle));
}

async function lastEnded(
  core: Core<"chat">,
  recent: StoredTurn[],
  request: UndoRequest,
): Promise<StoredTurn | undefined> {
  for (const turn of recent) {
    const undo = turn.trace?.undone && recent.find(({ id }) => id === turn.trace?.undoing?.by);
    // A redo that undid it has put back an earlier try of the same message.
    const mayBeSentAgain = request.retry && undo && !undo.trace?.redid;
    if (!mayBeSentAgain && !(await isOpenToUndo(core, turn))) continue;
    const hasMessage = (await core.inbox.ofTurn(turn.id)).some(({ kind }) => kind === "message");
    if (hasMessage || !(request.retry || wasSilentCheck(turn))) return turn;
  }
  return undefined;
}

async function lastUndo({ turns }: Core<"turns">, recent: StoredTurn[]): Promise<number | undefined> {
  for (const { id, trace } of recent) {
    const [undone] = trace?.redid ? [] : (trace?.undid ?? []);
    if (undone && (await turns.get(undone))?.trace?.undoing?.by === id) return id;
  }
  return undefined;
}

/** A schedule or a trigger that only looked, and kept silent, is not what a person means by the last turn. */
function wasSilentCheck({ plan, trace }: StoredTurn): boolean {
  if (!plan?.maySkip || !trace || trace.changedFiles) return false;
  return (
    trace.outcome?.kind === "answered" &&
    !trace.outcome.answer &&
    !trace.tools.some(({ changes }) => changes === "records")
  );
}
