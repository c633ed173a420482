import { cutMiddle } from "../../lib/text/words.ts";
import type { Case } from "./question.ts";

export const LONGEST_MESSAGE = 4000;
/** Of one option of a question. */
export const LONGEST_MEANING = 300;

const LONGEST: Record<string, number> = { agentLastSaid: 600, message: LONGEST_MESSAGE, enclosed: 1000 };
const LONGEST_OTHER = 2000;

/** The data that the judge reads, bounded in length. */
export function evidenceOf({ message, enclosed = "", lastReply = "", questions }: Case): Record<string, string> {
  const given: Record<string, string> = Object.assign({}, ...questions.map(({ evidence }) => evidence));
  const fields = {
    agentLastSaid: lastReply,
    ...given,
    message: given.message ?? message,
    enclosed: given.enclosed ?? enclosed,
  };
  const kept = Object.entries(fields).filter(([name, text]) => text || name === "message");
  return Object.fromEntries(kept.map(([name, text]) => [name, cutMiddle(text, LONGEST[name] ?? LONGEST_OTHER)]));
}
