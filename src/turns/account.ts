import type { Account } from "../pi/calls.ts";
import { addSpend } from "../usage/meter.ts";
import type { Trace } from "./turn.ts";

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
