import { setImmediate } from "node:timers/promises";
import { cutMiddle } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import { isPassing } from "../../store/faults.ts";
import type { Basics, Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { note } from "../inbox/envelope.ts";
import { LeaseLost } from "../jobs/supervisor.ts";
import type { Outcome, Receipt, Turn } from "../records/turn.ts";
import type { Display } from "./display.ts";
import type { History } from "./history.ts";

/** How much of an answer the judge sees with the next message. */
const GIST = 600;
const NOT_ALL_STORED =
  "⚠️ Part of this turn could not be stored, so work that follows from it may not start. The bot's log has the cause.";
const WAS_STOPPED = "That turn was stopped. Do not take its work up again unless you are asked to.";

/** Shows the outcome and ends the turn, in one transaction. */
export async function finish(
  core: Core<"turns">,
  features: Feature[],
  turn: Turn,
  outcome: Outcome,
  history: History,
  display: Display,
): Promise<void> {
  const { trace } = turn;
  const { kind, notice } = outcome;
  trace.outcome = { ...outcome, answer: cutMiddle(outcome.answer, GIST) };
  if (kind === "stopped") history.opened?.transcript.addNote(note(WAS_STOPPED));
  const receipt = await receiptOf(core, features, turn, outcome);
  await end(core, turn, async () => {
    await history.save();
    await display.sync(outcome, receipt);
    for (const feature of features) await feature.finish?.(turn, outcome);
  }).catch(async (error: unknown) => {
    if (error instanceof LeaseLost || isPassing(error)) throw error;
    // The answer has been paid for, so it is shown and the queue moves on, with whatever can still be stored.
    core.log.error({ err: error, conversation: turn.conversation.id }, "a turn could not be ended as usual");
    await turn.commit(() => history.save()).catch(() => {});
    await end(core, turn, () =>
      display.sync({ ...outcome, notice: [notice, NOT_ALL_STORED].filter(Boolean).join("\n") }),
    );
  });
  // Lets the reply leave first.
  await setImmediate();
  const times = { ms: Math.round(trace.ms.total), waitedMs: Math.round(trace.ms.slot) };
  core.log.info(
    { conversation: turn.conversation.id, agent: turn.plan.agent, ...trace.choice, ...times, notice },
    `turn ${kind}`,
  );
}

/** The answer is shown even if its receipt cannot be made. */
async function receiptOf(
  core: Basics,
  features: Feature[],
  turn: Turn,
  outcome: Outcome,
): Promise<Receipt | undefined> {
  const receipts = Promise.all(features.map((feature) => feature.receipt?.(turn, outcome)));
  const warn = (error: unknown): undefined => void core.log.warn({ err: error }, "a receipt could not be made");
  return receipts.then((each) => each.find(Boolean), warn);
}

/** Waits out a fault of the database, since resuming the turn would pay for its last answer again. */
async function end(core: Core<"turns">, turn: Turn, records: () => Promise<void>): Promise<void> {
  const { turns, timers, log } = core;
  for (let failures = 0; ; failures++) {
    try {
      return await turn.commit(async () => {
        // A commit whose connection was lost may have taken effect.
        if (failures > 0 && (await turns.running(turn.conversation.id)).length === 0) return;
        await records();
        await turns.end(turn.id);
      });
    } catch (error) {
      if (!isPassing(error) || turn.signal.aborted) throw error;
      log.warn({ err: error }, "a turn waits for the database to end");
      await sleep(timers, Math.min(failures + 1, 5) * SECOND, turn.signal);
    }
  }
}
