import type { CardKind } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { plain } from "../../lib/text/fence.ts";

const CONTINUE = "continue";

const continueCards: CardKind = {
  name: CONTINUE,
  answer: async (_, __, by) => ({
    outcome: `▶️ Continued by ${plain(by.name)}.`,
    told: "Go on from where you stopped. You have tools again.",
  }),
};

/** A turn that runs out of tool rounds ends with a button that starts the next. */
export function continuing({ cards }: Core<"chat">): Pick<Feature, "cards" | "consider" | "finish"> {
  return {
    cards: [continueCards],
    async consider(turn, author) {
      const open = turn.inputs[0].kind === "message" ? await cards.openFor(turn) : [];
      const overtaken = open.filter(({ kind, person }) => kind === CONTINUE && person.id === author.id);
      return {
        async decide() {
          for (const card of overtaken) await cards.settle(card, "A message came instead.");
          return undefined;
        },
      };
    },
    async finish(turn, { unfinished }) {
      if (!unfinished || turn.conversation.scope.unattended) return;
      const choices = [{ label: "Continue", value: "yes", tone: "yes" as const }];
      await cards.open(turn, { kind: CONTINUE, text: "Go on from here?", choices, data: null });
    },
  };
}
