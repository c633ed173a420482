import type { Speaker } from "../people/access.ts";
import { SECOND } from "../runtime/time.ts";
import { plain } from "../text/fence.ts";
import { small } from "../text/words.ts";
import { bundleOf, type Card, type Cards, mayAnswer, notYours, resumedTrail } from "../turns/cards.ts";
import type { Core } from "../turns/core.ts";
import { joinPassages, note, tag } from "../turns/envelope.ts";
import type { Consideration, Feature } from "../turns/feature.ts";
import type { Turn } from "../turns/turn.ts";
import { Allowed } from "./allowed.ts";
import { describeCalls, HOLD, type Hold } from "./card.ts";
import { answerOf, replyTo, type ShownCard } from "./go-ahead.ts";
import { holdGuard } from "./guard.ts";

/** A card that is being sent may already be on someone's screen. */
const SEND_PATIENCE = 5 * SECOND;

const approvedBy = (person: Speaker): string => `✅ Approved by ${plain(person.name)}.`;
const deniedBy = (person: Speaker): string => `❌ Denied by ${plain(person.name)}. Nothing was run.`;

/** Calls that wait for a go-ahead, given by a button or in plain words. */
export function holdsFeature(core: Core, cards: Cards): Feature {
  const { outbox, config } = core;
  const allowed = new Allowed(core.store);

  async function shownCards(conversation: string): Promise<(Card & ShownCard)[]> {
    const open = await cards.openIn(conversation);
    if (!open.some(({ kind }) => kind === HOLD)) return [];
    const lastSaid = await outbox.lastSaid(conversation);
    const shown = open.map(async (card) => {
      await outbox.delivered(bundleOf(card), SEND_PATIENCE);
      const message = (await outbox.rowsOf(bundleOf(card))).at(-1)?.message ?? undefined;
      return { ...card, message, isLastPost: lastSaid === bundleOf(card) };
    });
    return Promise.all(shown);
  }

  /** The turn goes on for the person whose call it was, so an owner's yes lends nobody the owner's tier. */
  async function conclude(turn: Turn, card: Card<Hold>, answer: "yes" | "no", author: Speaker): Promise<void> {
    const { plan } = turn;
    if (!(await cards.settle(card, answer === "yes" ? approvedBy(author) : deniedBy(author)))) {
      plan.notes.push("That card was settled already, so this message has run nothing.");
      return;
    }
    plan.agent = card.agent;
    plan.trail = resumedTrail(card, plan.trail.errand, plan.trail.began);
    if (answer === "no") plan.notes.push("The held call was cancelled and has not run.");
    else Object.assign(plan, { approved: card.id, person: card.person });
  }

  async function considerWords(turn: Turn, author: Speaker): Promise<Consideration | undefined> {
    const shown = await shownCards(turn.conversation.id);
    if (shown.length === 0) return undefined;
    const reply = replyTo(shown, turn.inputs);
    const stillHeld = (): void => {
      turn.plan.notes.push("A held call still waits for its go-ahead and has not run. This message did not give one.");
    };
    if (reply?.card.kind !== HOLD) return { decide: async () => stillHeld() };
    const card = reply.card as Card<Hold>;
    if (!mayAnswer(card, author)) {
      const tell = (): Promise<void> => outbox.say(`no/${turn.id}`, card.conversation, { text: small(notYours(card)) });
      return {
        async decide() {
          stillHeld();
          if (reply.local || turn.inputs[0].replyTo) await tell();
        },
      };
    }
    return {
      settled: reply.local !== undefined,
      questions: { goAhead: { heldAction: describeCalls(card.data.calls), reply: reply.words } },
      async decide(verdict) {
        const answer = answerOf(reply, verdict, config.judge.threshold);
        if (answer === "other") stillHeld();
        else await conclude(turn, card, answer, author);
      },
    };
  }

  return {
    name: "holds",
    commands: [allowed.command],
    guard: holdGuard(core, cards, allowed),
    buttons: {
      [HOLD]: cards.buttons<Hold>(async (card, value, person) => {
        if (value === "always" && person.tier !== "owner") return "No: only the owner may always allow a call.";
        const approves = value === "yes" || value === "always";
        await cards.settle(
          card,
          approves ? approvedBy(person) + (value === "always" ? " Always allowed." : "") : deniedBy(person),
        );
        if (value === "always") for (const call of card.data.calls) await allowed.add(card.agent ?? "", call);
        const text = approves ? "Go ahead." : "Denied: the held call was cancelled and has not run.";
        await cards.follow(card, { text, verdict: {}, approves });
        return undefined;
      }),
    },
    async consider(turn, author) {
      const [input] = turn.inputs;
      if (input.approves) turn.plan.approved = input.card;
      return input.kind === "message" ? considerWords(turn, author) : undefined;
    },
    async open({ turn }, opening, run) {
      const approved = turn.plan.approved ? await cards.get<Hold>(turn.plan.approved) : undefined;
      if (!approved) return opening;
      const { id, data } = approved.card;
      const results = [note("The held calls were approved and the bot has made them. Carry on from their results.")];
      for (const [index, { name, args }] of data.calls.entries()) {
        const { text, failed, enveloped } = await run({ key: `${id}.${index}`, name, args, later: [] });
        const attributes = { tool: name, outcome: failed ? "failed" : "done" };
        results.push(enveloped ? tag("result", attributes, "", [text]) : tag("result", attributes, text));
        if (!failed || index === data.calls.length - 1) continue;
        results.push(note("The held calls after that one were not run."));
        break;
      }
      return joinPassages([opening, { text: results.join("\n"), images: [] }]);
    },
  };
}
