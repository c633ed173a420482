import type { TaskTier, Verdict } from "../judge/questions.ts";
import { plain } from "../text/fence.ts";
import { cut } from "../text/words.ts";
import type { Cards } from "../turns/cards.ts";
import type { Feature } from "../turns/feature.ts";
import type { Input } from "../turns/input.ts";
import type { Turn } from "../turns/turn.ts";
import { type RoutingParts, routingCommands } from "./commands.ts";
import { type Route, type Routing, routeFor, TIER_NAMES } from "./routes.ts";

const ROUTE = "route";
const CONTINUE = "continue";
const STOP = "stop";

interface Waiting {
  inputs: Input[];
  verdict: Verdict;
}

/** Classes the first message of a conversation and runs the conversation on that tier's model. */
export function routingFeature(parts: RoutingParts & { cards: Cards }): Feature {
  const { core, team, models, routes, cards } = parts;

  /** Nobody is there to answer a card for work that the clock or another agent started. */
  async function askOrStop(turn: Turn, routing: Routing, trouble: string, failed?: Route): Promise<void> {
    const { plan, inputs } = turn;
    if (inputs[0].kind !== "message" || !core.surface.attended) {
      plan.halt = {
        reason: `⚠️ Stopped: ${trouble}, and there is nobody to ask. Try again, or use /automodel off.`,
        shown: true,
      };
      return;
    }
    const distance = (route: Route): number =>
      failed ? Math.abs(routing.routes.indexOf(route) - routing.routes.indexOf(failed)) : 0;
    const usable = routing.routes.filter(({ model }) => models.usable(model)).sort((a, b) => distance(a) - distance(b));
    const choices = [
      { label: "Stop", value: STOP, tone: "no" as const },
      ...usable.map((route) => ({
        label: `${route.tier}${distance(route) === 1 ? " (adjacent)" : ""}: ${route.model}`,
        value: route.tier,
      })),
      { label: "Continue on the current model", value: CONTINUE },
    ];
    const text = `**Choose a model for this task**: ${trouble}. Nothing has been sent to an agent yet.`;
    await cards.open<Waiting>(turn, { kind: ROUTE, text, choices, data: { inputs, verdict: plan.verdict } });
    plan.halt = { reason: `It waits on a card for a choice of model: ${trouble}.`, shown: false };
  }

  return {
    name: "routing",
    commands: routingCommands(parts),
    buttons: {
      [ROUTE]: cards.buttons<Waiting>(async (card, value, person) => {
        const tier = TIER_NAMES.find((each) => each === value);
        await cards.settle(card, `${plain(person.name)} chose ${value}.`);
        if (value === STOP) return undefined;
        const verdict = { ...card.data.verdict, tier };
        for (const [index, input] of card.data.inputs.entries()) {
          await core.inbox.add(
            `card/${card.id}/${index}`,
            card.conversation,
            { ...input, verdict, card: card.id },
            "first",
          );
        }
        return undefined;
      }),
    },
    async consider(turn) {
      const { conversation, inputs, plan } = turn;
      const stored = routes.tierOf(conversation.id);
      const assign = async (tier: TaskTier | undefined): Promise<void> => {
        if (tier || (await stored.get())) await stored.set(tier ?? null);
      };
      const chosenOnCard = inputs[0].kind === "message" && inputs[0].card !== undefined;
      if (chosenOnCard) return { decide: ({ tier }) => assign(tier) };
      if (!conversation.host || !(await routes.isEmpty(conversation.id))) return undefined;

      const routing = await routes.current();
      const routable = routing.on && (await team.agentsOf(plan.agent ?? conversation.host)).some(({ model }) => !model);
      if (!routable) return { decide: () => assign(undefined) };
      return {
        questions: { tier: true },
        async decide({ tier, failure = "its answer named no tier" }) {
          const route = tier && routeFor(routing, tier);
          if (!route) return askOrStop(turn, routing, `the judge could not class it (${plain(cut(failure, 200))})`);
          if (models.usable(route.model)) return assign(route.tier);
          return askOrStop(turn, routing, `the ${route.tier} tier's model ${plain(route.model)} cannot run`, route);
        },
      };
    },
  };
}
