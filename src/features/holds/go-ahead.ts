import type { Surface } from "../../core/chat/surface.ts";
import type { Input } from "../../core/inbox/input.ts";
import { LONGEST_MESSAGE } from "../../core/judge/evidence.ts";
import type { Verdict } from "../../core/judge/question.ts";
import { HOUR } from "../../lib/time.ts";
import { readPlainReply, rulesOutYes } from "./plain-reply.ts";
import type { GoAhead } from "./question.ts";

/** Stands in for quoted text, so that the judge knows that a "yes" beside it may be about something else. */
const QUOTATION = "[quoted text, left out]";

/** An open card as it stands in the chat. */
export interface ShownCard {
  /** Undefined until it has been sent. */
  message?: string;
  openedAt: number;
  /** No agent has said anything since. */
  isLastPost: boolean;
}

export interface Reply<Card> {
  card: Card;
  /** The person's own words, written after the card appeared. */
  words: string;
  /** Set when no judge is needed. */
  local?: "yes" | "no";
  /** False when something in the messages rules a go-ahead out, whatever the judge says. */
  canApprove: boolean;
}

/**
 * Which open card, if any, messages taken together answer. They are `contested` when they could have been meant for a
 * card that has closed since, or for someone else; then only a reply counts.
 */
export function replyTo<Card extends ShownCard>(
  cards: Card[],
  messages: Input[],
  { contested = false, isAfter }: { contested?: boolean; isAfter: Surface["isAfter"] },
): Reply<Card> | undefined {
  const card = concerned(cards, messages, contested);
  const shown = card?.message;
  if (!card || !shown) return undefined;
  const after = messages.filter(({ message }) => message !== undefined && isAfter(message, shown));
  const words = after
    .map(({ text }) => withoutQuotes(text))
    .join("\n")
    .trim();
  if (!words.replaceAll(QUOTATION, "").trim()) return undefined;

  const canApprove =
    !after.some(({ edited, forOthers, spoken }) => edited || forOthers || spoken) && words.length <= LONGEST_MESSAGE;
  const bare = after.every(({ enclosures = [] }) => enclosures.every(({ kind }) => kind === "reply-to"));
  // Once an agent has spoken again, a bare yes may be the answer to that.
  const isToCard = card.isLastPost || after.some((message) => message.replyTo === shown);
  const local = isToCard && bare ? readPlainReply(after.map(({ text }) => text).join("\n")) : undefined;
  return { card, words, canApprove, local: canApprove ? local : undefined };
}

/**
 * An answer below the threshold is no answer, and neither is a yes that the reply itself contradicts. `barred` is a yes
 * from a judge that may not approve.
 */
export function answerOf(reply: Reply<unknown>, { goAhead, barred }: Verdict, threshold: number): GoAhead | "barred" {
  if (reply.local) return reply.local;
  const answer = goAhead && goAhead.confidence >= threshold ? goAhead.answer : "other";
  if (answer !== "yes") return answer;
  if (!reply.canApprove || rulesOutYes(reply.words)) return "other";
  return barred ? "barred" : "yes";
}

/** Whether a yes still stands after these later messages, which no judge has seen. */
export function standsAfter(later: Pick<Input, "text">[]): boolean {
  return later.every(({ text }) => readPlainReply(`yes\n${text}`) === "yes");
}

function concerned<Card extends ShownCard>(cards: Card[], messages: Input[], contested: boolean): Card | undefined {
  const repliedTo = new Set(messages.flatMap((message) => message.replyTo ?? []));
  if (repliedTo.size > 0) {
    return repliedTo.size === 1 ? cards.find(({ message }) => message && repliedTo.has(message)) : undefined;
  }
  const newest = cards.at(-1);
  if (!newest || contested) return undefined;
  // Among several, only a plain yes or no directly under the newest leaves no doubt.
  if (cards.length > 1) {
    return newest.isLastPost && readPlainReply(messages.map(({ text }) => text).join("\n")) ? newest : undefined;
  }
  const writtenAt = messages.at(-1)?.at ?? 0;
  return newest.isLastPost || writtenAt - newest.openedAt < HOUR ? newest : undefined;
}

/** Without Markdown's quotations and code, and without a line that stands wholly in quotation marks. */
function withoutQuotes(text: string): string {
  return text
    .replace(/^ *>>> [\s\S]*/m, QUOTATION)
    .replace(/```[\s\S]*?(```|$)/g, QUOTATION)
    .replace(/^ *(>.*|["“„«`].*["”“»`] *)$/gm, QUOTATION);
}
