import { addSpend } from "../../lib/meter.ts";
import type { Account } from "../../pi/calls.ts";
import type { Turn } from "../records/turn.ts";

/** Books model calls to the account of a turn's conversation, and their cost and time in its trace. */
export function bookIn(
  { trace, conversation }: Turn,
  part: "judge" | "model",
): Pick<Account, "account"> & Required<Pick<Account, "waited" | "spent">> {
  return {
    account: conversation.scope.account,
    waited(ms) {
      trace.ms.slot += ms;
    },
    spent(spend, ms) {
      trace.spend = addSpend(trace.spend, spend);
      trace.ms[part] += ms;
    },
  };
}
