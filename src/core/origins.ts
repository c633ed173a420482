// Which conversations set a piece of work going, so that a Stop in one of them finds it.

import type { Asker, RequestContext } from "./inbox/input.ts";
import type { Turn } from "./records/turn.ts";

/** The first is where the work began. */
export function originsOf({ startedBy = [], askedBy = [] }: RequestContext): Asker[] {
  return [...startedBy, ...askedBy];
}

/** For work whose answer goes back to nobody. */
export function detached(context: RequestContext): RequestContext {
  const origins = originsOf(context);
  return origins.length === 0 ? context : { ...context, askedBy: undefined, startedBy: origins };
}

/** For work that a call gives to another agent. */
export function handedOn({ turn, agent }: { turn: Turn; agent: string }): RequestContext {
  const { context } = turn.plan;
  return { ...context, askedBy: [...(context.askedBy ?? []), { conversation: turn.conversation.id, agent }] };
}
