import pLimit from "p-limit";
import { lazy } from "../../lib/async.ts";
import { NO_SPEND } from "../../lib/meter.ts";
import type { Conversation } from "../chat/conversations.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { distrusted } from "../inbox/input.ts";
import type { Plan, Turn } from "../records/turn.ts";
import type { Lease, StoredTurn } from "../records/turns.ts";
import { Display } from "./display.ts";
import { HeadStart } from "./head-start.ts";
import { History } from "./history.ts";
import { draftPlan } from "./planner.ts";

/** A turn as the runner has claimed it. */
export interface Claimed {
  lease: Lease;
  conversation: Conversation;
  stored: StoredTurn;
  inputs: Turn["inputs"];
  steering: Turn["steering"];
  subagent?: Turn["subagent"];
}

/** What the stages of a turn share. */
export interface Work {
  core: Core;
  features: Feature[];
  stored: StoredTurn;
  turn: Turn;
  history: History;
  display: Display;
  headStart: HeadStart;
  /** Makes it the turn's plan. The commit that is open stores it. */
  adopt(plan: Plan): void;
  /** Call before anything that could bring the process down. */
  countCrash(): Promise<void>;
  /** The turn has made progress, so earlier crashes were not its doing. */
  forgiveCrashes(): Promise<void>;
}

export function begin(core: Core, features: Feature[], claimed: Claimed, signal: AbortSignal): Work {
  const { turns, clock } = core;
  const { lease, conversation, stored, inputs, steering, subagent } = claimed;
  const ms = { queue: Math.max(0, clock() - inputs[0].at), slot: 0, judge: 0, model: 0, tools: 0, total: 0 };
  const trace = stored.trace ?? { tools: [], spend: NO_SPEND, ms };
  const inOrder = pLimit(1);
  let plan = stored.plan ?? draftPlan(inputs[0]);
  let isPlanned = stored.plan !== undefined;
  const turn: Turn = {
    ...{ id: stored.id, conversation, inputs, steering, subagent, author: undefined, trace, signal },
    get plan() {
      return plan;
    },
    distrust(source) {
      plan = { ...plan, trail: distrusted(plan.trail, source) };
    },
    commit: (step) =>
      inOrder(() =>
        turns.under(lease, async () => {
          const result = await step();
          await turns.save(stored.id, isPlanned ? plan : undefined, trace);
          return result;
        }),
      ),
  };
  const adopt = (decided: Plan): void => {
    plan = decided;
    isPlanned = true;
  };
  const countCrash = lazy(() => turn.commit(() => turns.setCrashes(stored.id, stored.crashes + 1)));
  const forgiveCrashes = async (): Promise<void> => {
    if (stored.crashes === 0) return;
    stored.crashes = 0;
    await turn.commit(() => turns.setCrashes(stored.id, 1));
  };
  const history = new History(core, turn);
  const display = new Display(core, turn, () => history.texts());
  const headStart = new HeadStart(core, features, turn);
  return { core, features, stored, turn, history, display, headStart, adopt, countCrash, forgiveCrashes };
}
