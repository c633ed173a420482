import { z } from "zod";
import { bundleOf, CARD_TEXT, type Card, type CardKind, mayAnswer } from "../../core/cards.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { isFromGuest } from "../../core/inbox/input.ts";
import { type Turn, wordsOf } from "../../core/records/turn.ts";
import { turnTool } from "../../core/tool.ts";
import type { Speaker } from "../../lib/access.ts";
import { plain } from "../../lib/text/fence.ts";
import { cut } from "../../lib/text/words.ts";

const QUESTION = "question";

/** ask_user: a question with buttons. The answer, pressed or typed, starts the next turn. */
export default function askUser({ outbox, secrets, cards }: Core<"chat">): Feature<"plan" | "tools" | "chat"> {
  /** Masked before it is cut and escaped, after which a secret would not be recognised. */
  const answered = (by: Speaker, answer: string): string =>
    `**${plain(by.name)}:** ${plain(cut(secrets.redact(answer), 100))}`;

  /** The question that a message replies to. Without a reply, the latest that its writer was asked. */
  async function questionAnswered(turn: Turn, author: Speaker): Promise<Card | undefined> {
    const { inputs } = turn;
    const open = (await cards.openFor(turn)).filter(
      (card) => card.kind === QUESTION && mayAnswer(card, author) && isFromGuest(card) === isFromGuest(inputs[0]),
    );
    if (open.length === 0 || inputs.every(({ forOthers }) => forOthers)) return undefined;
    const replyTo = inputs.find((input) => input.replyTo)?.replyTo;
    if (replyTo) {
      const post = await outbox.identify(replyTo);
      return open.find((card) => bundleOf(card) === post?.bundle);
    }
    return open.findLast(({ person, openedAt }) => person.id === author.id && inputs.some(({ at }) => at >= openedAt));
  }

  const tool = turnTool({
    name: "ask_user",
    description: "Ask a question with a button for each option. It ends your turn; the answer starts the next.",
    parameters: z.object({
      question: z.string().trim().min(1).max(CARD_TEXT),
      options: z.array(z.string().trim().min(1)).max(25),
    }),
    aliases: { choices: "options" },
    tier: "guest",
    effects: { counted: false },
    run: ({ question, options }, call) =>
      call.commit(async () => {
        const choices = options.map((label, index) => ({ label, value: String(index) }));
        await cards.open(call.turn, { kind: QUESTION, text: question, choices, data: options });
        return { text: "Asked. The answer will start your next turn.", ends: true };
      }),
  });

  const questionCards: CardKind<string[]> = {
    name: QUESTION,
    async answer(card, value, by, how) {
      const told = how === "typed" ? value : (card.data[Number(value)] ?? "");
      return { outcome: answered(by, told), told };
    },
  };

  return {
    name: "ask-user",
    forGuests: ["consider", "tools"],
    tools: [tool],
    cards: [questionCards],
    async consider(turn, author) {
      const card = turn.inputs[0].kind === "message" && (await questionAnswered(turn, author));
      return card ? { answer: async () => ({ card, value: wordsOf(turn) }) } : undefined;
    },
  };
}
