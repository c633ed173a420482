import { z } from "zod";
import { plain } from "../text/fence.ts";
import { cut } from "../text/words.ts";
import { bundleOf, CARD_TEXT, type Cards, mayAnswer, resumedTrail } from "../turns/cards.ts";
import type { Core } from "../turns/core.ts";
import { type Feature, turnTool } from "../turns/feature.ts";
import { wordsOf } from "../turns/turn.ts";

const QUESTION = "question";

const answered = (by: string, answer: string): string => `**${plain(by)}:** ${plain(cut(answer, 100))}`;

/** ask_user: a question with buttons. The answer, pressed or typed, starts the next turn. */
export function questionsFeature({ outbox }: Core, cards: Cards): Feature {
  const askUser = turnTool({
    name: "ask_user",
    description: "Ask a question with a button for each option. It ends your turn; the answer starts the next.",
    parameters: z.object({
      question: z.string().trim().min(1).max(CARD_TEXT),
      options: z.array(z.string().trim().min(1)).max(25),
    }),
    tier: "member",
    run: ({ question, options }, call) =>
      call.commit(async () => {
        const choices = options.map((label, index) => ({ label, value: String(index) }));
        await cards.open(call.turn, { kind: QUESTION, text: question, choices, data: options });
        return { text: "Asked. The answer will start your next turn.", ends: true };
      }),
  });

  return {
    name: "questions",
    tools: [askUser],
    buttons: {
      [QUESTION]: cards.buttons<string[]>(async (card, value, person) => {
        const answer = card.data[Number(value)] ?? "";
        await cards.settle(card, answered(person.name, answer));
        await cards.follow(card, { text: answer, verdict: {} });
        return undefined;
      }),
    },
    async consider(turn, author) {
      const { plan, inputs, conversation } = turn;
      if (inputs[0].kind !== "message") return undefined;
      const repliedTo = inputs[0].replyTo && (await outbox.identify(inputs[0].replyTo))?.bundle;
      const card = (await cards.openIn(conversation.id)).find((open) => {
        if (open.kind !== QUESTION || !mayAnswer(open, author)) return false;
        // Someone else's question is answered only by replying to it.
        return repliedTo ? repliedTo === bundleOf(open) : open.person.id === author.id && inputs[0].at >= open.openedAt;
      });
      if (!card) return undefined;
      return {
        async decide() {
          if (plan.approved || !(await cards.settle(card, answered(author.name, wordsOf(turn))))) return;
          plan.agent ??= card.agent;
          plan.trail = resumedTrail(card, plan.trail.errand, plan.trail.began);
        },
      };
    },
  };
}
