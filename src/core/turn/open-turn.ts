import pLimit from "p-limit";
import { lazy } from "../../lib/async.ts";
import { NO_SPEND } from "../../lib/meter.ts";
import type { Core } from "../core.ts";
import { distrusted } from "../inbox/input.ts";
import type { Turn } from "../records/turn.ts";
import type { Lease, StoredTurn } from "../records/turns.ts";
import { draftPlan } from "./planner.ts";

/** A stored turn, new or unfinished, as this process works on it under its lease. */
export function openTurn(
  { turns, clock }: Core<"turns">,
  lease: Lease,
  { id, crashes, ...stored }: StoredTurn,
  parts: Pick<Turn, "conversation" | "inputs" | "steering" | "subagent" | "signal">,
): Turn {
  const [first] = parts.inputs;
  const ms = { queue: Math.max(0, clock() - first.at), slot: 0, judge: 0, model: 0, tools: 0, total: 0 };
  const inOrder = pLimit(1);
  let plan = stored.plan ?? draftPlan(first);
  const setCrashes = (count: number): Promise<void> => turn.commit(() => turns.setCrashes(id, count));
  const turn: Turn = {
    ...{ ...parts, id, author: undefined, isPlanned: stored.plan !== undefined },
    trace: stored.trace ?? { tools: [], spend: NO_SPEND, ms },
    get plan() {
      return plan;
    },
    adopt(decided) {
      plan = decided;
      turn.isPlanned = true;
    },
    distrust(source) {
      plan = { ...plan, context: distrusted(plan.context, source) };
    },
    crashes: {
      before: crashes,
      count: lazy(() => setCrashes(turn.crashes.before + 1)),
      uncount: () => setCrashes(turn.crashes.before),
      async forgive() {
        if (turn.crashes.before === 0) return;
        turn.crashes.before = 0;
        await turns.setCrashes(id, 1);
      },
    },
    commit: (step) =>
      inOrder(() =>
        turns.under(lease, async () => {
          const result = await step();
          await turns.save(id, turn.isPlanned ? plan : undefined, turn.trace);
          return result;
        }),
      ),
  };
  return turn;
}
