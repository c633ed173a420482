import { addSpend } from "../../lib/meter.ts";
import type { Account } from "../../pi/calls.ts";
import type { Trace } from "../records/turn.ts";

/** Books the cost and time of model calls in a turn's trace. */
export function bookIn(trace: Trace, part: "judge" | "model"): Required<Pick<Account, "waited" | "spent">> {
  return {
    waited(ms) {
      trace.ms.slot += ms;
    },
    spent(spend, ms) {
      trace.spend = addSpend(trace.spend, spend);
      trace.ms[part] += ms;
    },
  };
}
