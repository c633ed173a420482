import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Verdict } from "../../core/judge/question.ts";
import { type Routing, routeFor } from "../../core/models/routes.ts";
import type { Turn } from "../../core/records/turn.ts";
import type { Decision } from "../../core/turn-hooks.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";
import { cameFromRouteCard, openRouteCard, routeCards } from "./card.ts";
import { routingCommands } from "./commands.ts";
import { SIZE_QUESTION } from "./question.ts";

/** Classes the first message of a conversation and runs the conversation on the model for a task of that size. */
export default function routing(core: Core<"chat" | "team" | "models">): Feature<"plan" | "chat"> {
  const { team, models, routes, cards, surface } = core;

  async function followJudge(turn: Turn, routing: Routing, verdict: Verdict): Promise<Decision | undefined> {
    const { tier: size, failure = "its answer named no tier" } = verdict;
    const route = size && routeFor(routing, size);
    if (route && models.usable(route.model)) return routes.assign(turn.conversation.id, route.size);
    // A task must outlast a judge that is down, and nobody is there to choose.
    if (turn.conversation.scope.unattended) return routes.assign(turn.conversation.id);
    const trouble = route
      ? `the ${route.size} tier's model ${plain(route.model)} cannot run`
      : `the judge could not class it (${plain(cut(failure, 200))})`;
    // Nobody is there to answer a card for work that the clock or another agent started.
    if (turn.inputs[0].kind !== "message" || !surface.can.ask) {
      const reason = `⚠️ Stopped: ${trouble}, and there is nobody to ask. Try again, or use /automodel off.`;
      return { halt: { reason, shown: true } };
    }
    const offers = routing.routes
      .map((each, index, all) => ({ ...each, adjacent: !!route && Math.abs(index - all.indexOf(route)) === 1 }))
      .filter(({ model }) => models.usable(model));
    await openRouteCard(cards, turn, verdict, trouble, offers);
    return { halt: { reason: `A card asked for a choice of model: ${trouble}.`, shown: false } };
  }

  /** Without a size the choice was Continue, which keeps any route that a later message was given meanwhile. */
  async function followCard(conversation: string, { tier: size }: Verdict): Promise<undefined> {
    if (size || (await routes.isEmpty(conversation))) await routes.assign(conversation, size);
  }

  return {
    name: "routing",
    commands: routingCommands(core),
    cards: [routeCards(core)],
    async consider(turn) {
      const { id, host } = turn.conversation;
      if (cameFromRouteCard(turn)) return { decide: ({ verdict }) => followCard(id, verdict) };
      if (!host || !(await routes.isEmpty(id))) return undefined;

      const routing = await routes.current();
      const routable = routing.on && (await team.agentsOf(turn.plan.agent ?? host)).some(({ model }) => !model);
      if (!routable) return { decide: () => routes.assign(id) };
      // Someone may have signed in, or mended models.json, since they were last read.
      if (routing.routes.some(({ model }) => !models.usable(model))) await models.reload();
      return { questions: [SIZE_QUESTION], decide: ({ verdict }) => followJudge(turn, routing, verdict) };
    },
  };
}
