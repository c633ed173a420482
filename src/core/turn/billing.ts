import { addSpend, type Purpose } from "../../lib/meter.ts";
import type { Billing } from "../../pi/request.ts";
import type { Turn } from "../records/turn.ts";

/** Books a turn's model calls to its conversation's account, and their cost and time in its trace. */
export function billingOf({ trace, conversation, author }: Turn, purpose: Purpose, agent: string): Billing {
  return {
    purpose,
    agent,
    account: conversation.scope.account,
    tier: author?.tier,
    waited(ms) {
      trace.ms.slot += ms;
    },
    spent(spend, ms) {
      trace.spend = addSpend(trace.spend, spend);
      trace.ms[purpose === "judge" ? "judge" : "model"] += ms;
    },
  };
}
