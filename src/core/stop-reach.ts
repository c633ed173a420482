// Which work a stop ends, and who is then left waiting for an answer.
import { type Asker, type Input, UNDO_KEY } from "./inbox/input.ts";
import { originsOf } from "./origins.ts";
import type { Stop } from "./records/turns.ts";
import type { Work } from "./work.ts";

/** A request that will get no answer. The last of its `askedBy` waits for one. */
export type Unanswered = Pick<Input, "person" | "context">;

/** Whether it is the stopped conversation's own work. */
export function isOwn(stop: Stop, work: Work, followsUp: (input: Input) => boolean): boolean {
  const isHere =
    work.conversation.id === stop.conversation || (work.kind === "job" && work.job.thread === stop.conversation);
  if (!isHere || (stop.agent && work.agent !== stop.agent)) return false;
  switch (work.kind) {
    case "turn":
      return true;
    case "job":
      return stop.background === true;
    case "input":
      if (work.key.startsWith(UNDO_KEY) || work.input.kind === "note") return false;
      return !stop.agent || (stop.stopper !== undefined && followsUp(work.input));
    case "card":
      return stop.stopper !== undefined && originsOf(work.context).length > 0;
  }
}

export function isStartedBy(stop: Stop, { context }: Work): boolean {
  return originsOf(context).some((asker) => isStopped(stop, asker));
}

/** Whether a turn that is stopped may tell its asker so as it ends, with what it has said so far. */
export function turnAnswers(stop: Stop, work: Work): boolean {
  return !isStartedBy(stop, work) && !isStopper(stop, work.context.askedBy?.at(-1));
}

/** Each once, and without any that the stopped turn answers itself. */
export function unansweredAfter(stop: Stop, ended: Work[]): Unanswered[] {
  const keyOf = ({ context }: Unanswered): string => JSON.stringify([context.requestId, context.askedBy]);
  const waiting = new Map<string, Unanswered>();
  for (const { person, context } of ended) {
    const askedBy = askersLeft(stop, context);
    const request = { person, context: { ...context, askedBy } };
    if (askedBy.length > 0 && !isStopper(stop, askedBy.at(-1))) waiting.set(keyOf(request), request);
  }
  for (const work of ended) if (work.kind === "turn" && turnAnswers(stop, work)) waiting.delete(keyOf(work));
  return [...waiting.values()];
}

/** From the stopped conversation on, all have been stopped. Those before it still wait. */
function askersLeft(stop: Stop, { startedBy = [], askedBy = [] }: Input["context"]): Asker[] {
  if (startedBy.some((asker) => isStopped(stop, asker))) return [];
  const end = askedBy.findIndex((asker) => isStopped(stop, asker));
  return end < 0 ? askedBy : askedBy.slice(0, end);
}

function isStopped({ onward, conversation, agent }: Stop, asker: Asker): boolean {
  return onward === true && asker.conversation === conversation && (!agent || asker.agent === agent);
}

function isStopper({ stopper }: Stop, asker: Asker | undefined): boolean {
  return stopper !== undefined && asker?.conversation === stopper.conversation && asker.agent === stopper.agent;
}
