// A message from the person whom a turn works for joins that turn, before its next request. So does a further request
// from the agent that waits for its answer.
import { isDeepStrictEqual } from "node:util";
import { reaches } from "../../lib/access.ts";
import type { Opening } from "../../pi/run-options.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { note } from "../inbox/envelope.ts";
import type { Waiting } from "../inbox/inbox.ts";
import { distrusted, type Input, isUntrustedMessage, type RequestContext } from "../inbox/input.ts";
import { refreshMessages } from "../inbox/refresh.ts";
import { originsOf } from "../origins.ts";
import type { Attempt, Turn } from "../records/turn.ts";
import { passageOf, withFilesRead } from "./briefing.ts";
import type { History } from "./history.ts";

const ARRIVED = "That message came while you were working. Where it differs from earlier ones, it stands.";
const NO_GO_AHEAD = "It is not a go-ahead and has answered no card. Open cards can be answered when this turn is over.";

/** The messages that would steer the turn, in order. None overtakes a command or a button that came before it. */
export async function steeringOf({ config, inbox }: Core<"chat">, { conversation, plan }: Turn): Promise<Waiting[]> {
  if (!config.steering) return [];
  const waiting = await inbox.waiting(conversation.id);
  const isOwn = (input: Input): boolean =>
    input.person.id === plan.person.id && (!input.from || isFromAsker(input, plan.context));
  const own = waiting.filter((input) => input.kind === "new" || isOwn(input));
  const end = own.findIndex(({ kind }) => kind !== "message" && kind !== "request");
  return (end < 0 ? own : own.slice(0, end)).filter(({ forOthers }) => !forOthers);
}

/** One answer will serve both requests, so both must have come the same way. */
function isFromAsker({ kind, context }: Input, running: RequestContext): boolean {
  if (kind !== "request" || !running.askedBy?.length || !context.askedBy?.length) return false;
  return isDeepStrictEqual(originsOf(context), originsOf(running));
}

/** A turn is trusted no further than any request that has joined it. */
function joinedBy(own: RequestContext, { context }: Input): RequestContext {
  const { untrusted, onlyFrom, exposed, ceiling, maySkip } = context;
  return {
    ...(untrusted ? distrusted(own, onlyFrom) : own),
    exposed: own.exposed || exposed,
    ceiling: ceiling && (!own.ceiling || reaches(own.ceiling, ceiling)) ? ceiling : own.ceiling,
    maySkip: own.maySkip && maySkip,
  };
}

/** `add` puts the messages in the transcript. That is stored in one commit with the inbox, so each is handled once. */
export async function steer(
  core: Core<"chat">,
  features: Feature[],
  attempt: Attempt,
  history: History,
  window: number,
  add: (messages: Opening) => Promise<void>,
): Promise<void> {
  const { turn } = attempt;
  let waiting = await steeringOf(core, turn);
  if (await refreshMessages(core, waiting, turn.signal)) waiting = await steeringOf(core, turn);
  if (waiting.length === 0) return;
  const hasOpenCards = (await core.cards.openIn(turn.conversation.id)).length > 0;
  const hasBegun = history.texts().length > 0 || turn.plan.card?.approved === true;
  // With nothing to steer yet, a message only joins other messages, and not if it could answer a card.
  const isHandOff = ({ kind }: Input): boolean => kind === "request";
  if (!hasBegun && (hasOpenCards || turn.inputs[0].kind !== "message")) waiting = waiting.filter(isHandOff);
  if (waiting.length === 0) return;

  const messages = await withFilesRead(core, features, turn, waiting);
  turn.adopt({ ...turn.plan, context: messages.filter(isHandOff).reduce(joinedBy, turn.plan.context) });
  if (messages.some(isUntrustedMessage)) turn.distrust();
  const { text, images } = passageOf(core, messages, attempt.person, window);
  const notes = [hasBegun && ARRIVED, hasOpenCards && NO_GO_AHEAD].filter(Boolean).join(" ");
  await add({ text: core.secrets.redact(notes ? `${text}\n${note(notes)}` : text), images });
  await turn.commit(async () => {
    await core.inbox.assignAsSteering(messages, turn.id);
    await history.save();
    for (const feature of features) await feature.steered?.(turn, messages);
  });
  turn.steering.push(...messages);
}
