import type { Cards } from "../../core/cards.ts";
import type { Feature } from "../../core/feature.ts";
import type { Verdict } from "../../core/judge/questions.ts";
import { type Route, type Routing, routeFor } from "../../core/models/routes.ts";
import type { Turn } from "../../core/records/turn.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";
import { cameFromRouteCard, openRouteCard, ROUTE, routeButtons } from "./card.ts";
import { type RoutingParts, routingCommands } from "./commands.ts";

/** Classes the first message of a conversation and runs the conversation on that tier's model. */
export function routingFeature(parts: RoutingParts & { cards: Cards }): Feature {
  const { core, team, models, routes, cards } = parts;

  async function followJudge(turn: Turn, routing: Routing, verdict: Verdict): Promise<void> {
    const { tier, failure = "its answer named no tier" } = verdict;
    const route = tier && routeFor(routing, tier);
    if (!route) return askOrStop(turn, routing, `the judge could not class it (${plain(cut(failure, 200))})`);
    if (models.usable(route.model)) return routes.assign(turn.conversation.id, route.tier);
    return askOrStop(turn, routing, `the ${route.tier} tier's model ${plain(route.model)} cannot run`, route);
  }

  /** Without a tier the choice was Continue, which keeps any tier that a later message was given meanwhile. */
  async function followCard(conversation: string, { tier }: Verdict): Promise<void> {
    if (tier || (await routes.isEmpty(conversation))) await routes.assign(conversation, tier);
  }

  /** Nobody is there to answer a card for work that the clock or another agent started. */
  async function askOrStop(turn: Turn, routing: Routing, trouble: string, failed?: Route): Promise<void> {
    if (turn.inputs[0].kind !== "message" || !core.surface.attended) {
      const reason = `⚠️ Stopped: ${trouble}, and there is nobody to ask. Try again, or use /automodel off.`;
      turn.plan.halt = { reason, shown: true };
      return;
    }
    const offers = routing.routes
      .map((route, index, all) => ({ ...route, adjacent: !!failed && Math.abs(index - all.indexOf(failed)) === 1 }))
      .filter(({ model }) => models.usable(model));
    await openRouteCard(cards, turn, trouble, offers);
    turn.plan.halt = { reason: `A card asked for a choice of model: ${trouble}.`, shown: false };
  }

  return {
    name: "routing",
    commands: routingCommands(parts),
    buttons: { [ROUTE]: routeButtons(core, cards) },
    async consider(turn) {
      const { id, host } = turn.conversation;
      if (cameFromRouteCard(turn)) return { decide: (verdict) => followCard(id, verdict) };
      if (!host || !(await routes.isEmpty(id))) return undefined;

      const routing = await routes.current();
      const routable = routing.on && (await team.agentsOf(turn.plan.agent ?? host)).some(({ model }) => !model);
      if (!routable) return { decide: () => routes.assign(id, undefined) };
      // Someone may have signed in, or mended models.json, since they were last read.
      if (routing.routes.some(({ model }) => !models.usable(model))) await models.reload();
      return { questions: { tier: true }, decide: (verdict) => followJudge(turn, routing, verdict) };
    },
  };
}
