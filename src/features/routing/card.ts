import type { CardKind, Cards } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Input } from "../../core/inbox/input.ts";
import type { Verdict } from "../../core/judge/question.ts";
import { type Route, TASK_SIZES } from "../../core/models/routes.ts";
import type { Turn } from "../../core/records/turn.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";

const ROUTE = "route";
const STOP = "stop";
const LONGEST_LABEL = 80;

interface Waiting {
  inputs: Input[];
  verdict: Verdict;
}

/** A tier that can run. It is adjacent when it is next to the one that could not. */
export interface Offer extends Route {
  adjacent: boolean;
}

/** Holds the turn's task on a card until someone chooses a model. Call it inside one of the turn's commits. */
export function openRouteCard(
  cards: Cards,
  turn: Turn,
  verdict: Verdict,
  trouble: string,
  offers: Offer[],
): Promise<void> {
  const adjacentFirst = offers.toSorted((a, b) => Number(b.adjacent) - Number(a.adjacent));
  return cards.open<Waiting>(turn, {
    kind: ROUTE,
    text: `**Choose a model for this task**: ${trouble}. Nothing has been sent to an agent yet.`,
    choices: [
      { label: "Stop", value: STOP, tone: "no" },
      ...adjacentFirst.map(({ size, model, adjacent }) => ({
        label: cut(`${size}${adjacent ? " (adjacent)" : ""}: ${model}`, LONGEST_LABEL),
        value: size,
      })),
      { label: "Continue on the current model", value: "continue" },
    ],
    data: { inputs: turn.inputs, verdict },
  });
}

/** A choice puts the task back at the head of the inbox, with the chosen tier in place of the judge's. */
export function routeCards({ inbox }: Core<"chat">): CardKind<Waiting> {
  return {
    name: ROUTE,
    async answer(card, value, by) {
      const verdict = { ...card.data.verdict, tier: TASK_SIZES.find((size) => size === value) };
      for (const [index, input] of value === STOP ? [] : card.data.inputs.entries()) {
        await inbox.add(`card/${card.id}/${index}`, card.conversation, { ...input, verdict, card: card.id }, "first");
      }
      return { outcome: `${plain(by.name)} chose ${value}.` };
    },
  };
}

export function cameFromRouteCard({ inputs: [input] }: Turn): boolean {
  return input.kind === "message" && input.card !== undefined;
}
