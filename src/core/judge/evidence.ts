import { cutMiddle } from "../../lib/text/words.ts";
import type { Case } from "./questions.ts";

export const LONGEST_MESSAGE = 4000;

/** The data that the judge reads, bounded in length. */
export function evidenceOf({ message, enclosed, lastReply, questions }: Case): Record<string, string> {
  const { goAhead } = questions;
  const fields = {
    agentLastSaid: cutMiddle(lastReply ?? "", 600),
    heldAction: cutMiddle(goAhead?.heldAction ?? "", 2000),
    // Beside a held action the judge sees the person's own words alone, so nothing quoted can pass for a yes.
    message: cutMiddle(goAhead?.reply ?? message, LONGEST_MESSAGE),
    enclosed: goAhead ? "" : cutMiddle(enclosed ?? "", 1000),
  };
  return Object.fromEntries(Object.entries(fields).filter(([name, text]) => text || name === "message"));
}
