// One turn, top to bottom: read its files, plan it, open the agent's session, try models until one answers, and finish.
// Each stage stores what it has done, so a turn that was cut off takes the same way and skips what is there.

import { capped, type Speaker } from "../../lib/access.ts";
import { isBug, Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { isPassing } from "../../store/faults.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { LeaseLost, MOST_CRASHES } from "../jobs/supervisor.ts";
import type { Outcome, Plan } from "../records/turn.ts";
import { answer } from "./answer.ts";
import { withFilesRead } from "./briefing.ts";
import { finish } from "./finish.ts";
import { noteLapse } from "./lapse.ts";
import { outcomeOfError, Stopped, unlessStopped } from "./outcomes.ts";
import { Planner } from "./planner.ts";
import { begin, type Claimed, type Work } from "./work.ts";

/**
 * Throws when the turn has to be resumed later: on shutdown, or when the chat or the database is out of reach. With a
 * `bug` that was met on the way here, the turn only fails.
 */
export async function runTurn(
  core: Core,
  features: Feature[],
  claimed: Claimed,
  signal: AbortSignal,
  bug?: unknown,
): Promise<void> {
  const began = performance.now();
  const work = begin(core, features, claimed, signal);
  const { turn, stored, history, display } = work;
  try {
    try {
      if (stored.plan?.agent) await history.resume(stored.plan.agent);
      turn.author = await core.surface.admit(turn.inputs[0].person, signal).catch(unlessStopped);
    } catch (error) {
      if (!isBug(error)) throw error;
      bug = error;
    }
    const outcome = await (bug ? Promise.reject(bug) : produce(work))
      .finally(() => work.headStart.end(history.opened?.session))
      .catch((error: unknown) => {
        const isResumable =
          !(signal.reason instanceof Stopped) && (signal.aborted || error instanceof LeaseLost || isPassing(error));
        if (isResumable) throw error;
        return outcomeOfError(core, turn, error, history.said());
      });
    await finish(work, outcome, performance.now() - began);
  } catch (error) {
    // The process is alive, so this was no crash. But an error that lasts counts as one, or requests would repeat for ever.
    if (signal.aborted || isPassing(error)) await turn.commit(() => core.turns.setCrashes(stored.id, stored.crashes));
    throw error;
  } finally {
    display.close();
  }
}

/** An answer, or a reason that people can see. */
async function produce(work: Work): Promise<Outcome> {
  const { core, features, turn, stored } = work;
  turn.author = capped(turn.author, turn.inputs[0].trail.ceiling);
  const { inputs, author, signal } = turn;
  if (!author) throw noAccess(inputs[0].person.name);
  if (inputs[0].kind === "lapse") return noteLapse(core, turn);
  const handle = features.map((feature) => feature.inputs?.[inputs[0].kind]?.handle).find(Boolean);
  if (handle) {
    signal.throwIfAborted();
    return handle(turn);
  }

  turn.inputs = await withFilesRead(core, features, turn, inputs);
  const { halt, agent, person: forWhom } = await plan(work, author);
  if (halt || !agent) return { kind: halt?.shown ? "failed" : "skipped", answer: "", notice: halt?.reason };
  const admitted = forWhom.id === author.id ? author : await core.surface.admit(forWhom, signal);
  const person = capped(admitted, turn.plan.trail.ceiling);
  if (!person) throw noAccess(forWhom.name);

  const opened = await work.history.open(agent);
  if (!opened.session.state.clean) work.adopt({ ...turn.plan, trail: { ...turn.plan.trail, exposed: true } });
  signal.throwIfAborted();
  if (stored.crashes >= MOST_CRASHES) {
    throw new Problem(
      `This message was set aside: the bot crashed ${MOST_CRASHES} times while working on it.`,
      "Send it again in another form. The bot's log may show the cause.",
    );
  }
  return answer({ ...work, ...opened, author, person, repairs: new Set() });
}

async function plan(
  { core, features, turn, stored, history, headStart, adopt }: Work,
  author: Speaker,
): Promise<Readonly<Plan>> {
  const planner = new Planner(core, features, (agent) => {
    history.readAhead(agent);
    headStart.begin(agent, author);
  });
  if (!stored.plan) {
    turn.signal.throwIfAborted();
    await planner.plan(turn, author, adopt);
    headStart.close();
  }
  if (turn.plan.awaitsVeto) await planner.vet(turn, adopt);
  return turn.plan;
}

function noAccess(name: string): Problem {
  return new Problem(
    `Nothing was done, because ${plain(name)} no longer has access.`,
    "The owner can give it back in the config.",
  );
}
