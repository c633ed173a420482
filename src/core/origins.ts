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
export function handedOn({ turn, agent, key }: { turn: Turn; agent: string; key: string }): RequestContext {
  const { plan, conversation } = turn;
  // Nobody counts as having started unattended work, and it has no allowance to share.
  const context = conversation.scope.unattended
    ? { ...plan.context, requestId: `request/${key}`, askedBy: undefined, startedBy: undefined }
    : plan.context;
  return { ...context, askedBy: [...(context.askedBy ?? []), { conversation: conversation.id, agent }] };
}
