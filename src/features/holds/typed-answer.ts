import { bundleOf, type Card, isAfterPress, mayAnswer, notYours } from "../../core/cards.ts";
import { SERVED } from "../../core/chat/conversations.ts";
import type { ChatMessage } from "../../core/chat/surface.ts";
import type { Core } from "../../core/core.ts";
import type { Verdict } from "../../core/judge/question.ts";
import type { Turn } from "../../core/records/turn.ts";
import type { Consideration } from "../../core/turn-hooks.ts";
import type { Speaker } from "../../lib/access.ts";
import { small } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { approvalOf } from "./approved.ts";
import { cancelled, describeHold, HOLD, type Hold } from "./card.ts";
import { answerOf, replyTo, type ShownCard, standsAfter } from "./go-ahead.ts";
import { readPlainReply } from "./plain-reply.ts";
import { goAheadQuestion } from "./question.ts";

/** A card that is being sent may already be on someone's screen. */
const SEND_PATIENCE = 5 * SECOND;
const TURNS_LOOKED_BACK = 20;

const STILL_HELD =
  "A held call still waits and has not run: this message was no go-ahead. Do not make the call again. " +
  "People can press Approve on its card, or reply to the card.";

const NOT_TAKEN =
  "A held call still waits and has not run: the bot could not tell whether this message was a go-ahead. " +
  'Do not make the call again as it is. To go ahead, people press Approve on its card, or reply "yes" to the card.';

function notTakenHint({ barred }: Verdict): string {
  const why = `the judge has ${barred === "failed" ? "failed" : "not passed"} its test (\`roundtable doctor --live\`)`;
  return `⚠️ Your reply was not taken as a go-ahead: ${why}, so it may not approve.\nTo go ahead, press Approve or reply "yes" to this card.`;
}

function takesGoAhead({ kind, goAhead }: Card): boolean {
  return kind === HOLD || goAhead !== undefined;
}

/** Reads a person's messages as the answer to a held call, where they are one. */
export class TypedAnswers {
  readonly #core: Core<"chat" | "turns">;

  constructor(core: Core<"chat" | "turns">) {
    this.#core = core;
  }

  async consider(turn: Turn, author: Speaker): Promise<Consideration | undefined> {
    const { inputs } = turn;
    const { surface, config } = this.#core;
    const open = await this.#core.cards.openFor(turn);
    if (!open.some(takesGoAhead)) return undefined;

    const shown = await Promise.all(open.map((card) => this.#asShown(card)));
    const reply = replyTo(shown, inputs, {
      contested: (await this.#anotherWasInPlay(turn, open)) || (await this.#othersHaveWritten(turn, shown.at(-1))),
      isAfter: surface.isAfter,
    });
    if (!reply || !takesGoAhead(reply.card.stored)) return { decide: () => ({ notes: [STILL_HELD] }) };

    const card = reply.card.stored as Card<Hold>;
    if (!mayAnswer(card, author)) {
      const triedToAnswer = readPlainReply(reply.words) || inputs.some((input) => input.replyTo);
      return {
        decide: async () => {
          if (triedToAnswer) await this.#refuse(turn, card);
          return { notes: [STILL_HELD] };
        },
      };
    }
    const later = await this.#writtenSince(turn);
    let isAnswer = false;
    let isBarred = false;
    return {
      settled: reply.local !== undefined,
      questions: [goAheadQuestion(card.goAhead ?? describeHold(card.data), reply.words)],
      answer: async (verdict) => {
        const value = answerOf(reply, verdict, config.judge.threshold);
        isBarred = value === "barred";
        if (isBarred) await this.#core.cards.rehint(card, notTakenHint(verdict));
        isAnswer = value === "no" || (value === "yes" && !(await this.#isOvertaken(turn, card, later)));
        return isAnswer ? { card, value } : undefined;
      },
      decide: (plan) => {
        if (!isAnswer) return { notes: [isBarred ? NOT_TAKEN : STILL_HELD] };
        if (card.kind !== HOLD) return undefined;
        return plan.card?.approved === false ? { notes: [cancelled(card.data)] } : approvalOf(plan);
      },
    };
  }

  async #asShown(card: Card): Promise<ShownCard & { stored: Card }> {
    const { outbox } = this.#core;
    const bundle = bundleOf(card);
    await outbox.delivered(bundle, SEND_PATIENCE);
    const message = (await outbox.rowsOf(bundle)).at(-1)?.message ?? undefined;
    const isLastPost = (await outbox.lastSaid(card.conversation)) === bundle;
    return { stored: card, openedAt: card.openedAt, message, isLastPost };
  }

  /**
   * Whether a card that is closed now was open when the person wrote, or had been pressed and the agent had yet to
   * answer. A yes that was meant for that card must not fall to the one that is left.
   */
  async #anotherWasInPlay({ conversation, inputs }: Turn, open: Card[]): Promise<boolean> {
    const writtenAt = inputs[0].at;
    if (await this.#core.cards.anySettledSince(conversation.id, writtenAt)) return true;
    const recent = await this.#core.turns.recent(conversation.id, TURNS_LOOKED_BACK);
    // A turn that has put up a new card has answered by doing so.
    return recent
      .filter(
        ({ requestId }) => isAfterPress(requestId) && !open.some(({ context }) => context.requestId === requestId),
      )
      .some(({ endedAt }) => endedAt !== null && endedAt > writtenAt);
  }

  /** In the server's own channels anyone can put a question under a card, and a yes may be the answer to that. */
  async #othersHaveWritten({ conversation, inputs, signal }: Turn, card?: ShownCard): Promise<boolean> {
    if (conversation.opener !== SERVED || !card?.message) return false;
    const since = (await this.#core.surface.writtenAfter?.(conversation, card.message, signal)) ?? [];
    return since.some(({ author }) => author.id !== inputs[0].person.id);
  }

  /** What the chat holds beyond this turn's messages. After downtime, the inbox has yet to hear of it. */
  async #writtenSince({ conversation, inputs, signal }: Turn): Promise<ChatMessage[]> {
    const last = inputs.at(-1)?.message;
    return (last && (await this.#core.surface.writtenAfter?.(conversation, last, signal))) || [];
  }

  /** Whether the yes may have been taken back: it was edited or deleted, or someone who may answer has written again. */
  async #isOvertaken({ id, inputs }: Turn, card: Card, inChat: ChatMessage[]): Promise<boolean> {
    const { inbox, surface } = this.#core;
    if ((await inbox.ofTurn(id)).some(({ edited }, index) => edited && !inputs[index]?.edited)) return true;
    const answerers = [card.person.id, (await surface.owner())?.id];
    const waiting = (await inbox.waiting(card.conversation)).filter(({ kind }) => kind === "message");
    const later = [...inChat, ...waiting.map(({ person, text }) => ({ author: person, text }))];
    return !standsAfter(later.filter(({ author }) => answerers.includes(author.id)));
  }

  #refuse(turn: Turn, card: Card): Promise<void> {
    return this.#core.outbox.say(`no/${turn.id}`, card.conversation, { text: small(notYours(card)) });
  }
}
