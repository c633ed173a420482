// One turn, top to bottom: read its files, plan it, open the agent's session, try models until one answers, and finish.
// Each stage stores what it has done, so a turn that was cut off takes the same way and skips what is there.

import pLimit from "p-limit";
import type { Speaker } from "../../lib/access.ts";
import { lazy } from "../../lib/async.ts";
import { NO_SPEND } from "../../lib/meter.ts";
import { Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import { cutMiddle } from "../../lib/text/words.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import type { Ending, Repair } from "../../pi/assignment.ts";
import type { Account } from "../../pi/calls.ts";
import type { ToolOutcome, ToolRequest } from "../../pi/tools.ts";
import type { Transcript } from "../../pi/transcript.ts";
import { isPassing } from "../../store/faults.ts";
import type { Conversation } from "../chat/conversations.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { note } from "../inbox/envelope.ts";
import { markWaiting } from "../inbox/intake.ts";
import { LeaseLost, MOST_CRASHES } from "../jobs/supervisor.ts";
import type { Session } from "../records/sessions.ts";
import type { Attempt, Choice, Outcome, Plan, Receipt, Turn } from "../records/turn.ts";
import type { Lease, StoredTurn } from "../records/turns.ts";
import { bookIn } from "./books.ts";
import { briefingOf, openingOf, withFilesRead } from "./briefing.ts";
import { Display } from "./display.ts";
import { HeadStart } from "./head-start.ts";
import { noteLapse } from "./lapse.ts";
import { describeWait, outcomeOf, outcomeOfError, Stopped, unlessStopped } from "./outcomes.ts";
import { draftPlan, Planner } from "./planner.ts";
import { steer } from "./steering.ts";
import { Toolbox } from "./toolbox.ts";

/** A turn as the runner has claimed it. */
export interface Claimed {
  lease: Lease;
  conversation: Conversation;
  stored: StoredTurn;
  inputs: Turn["inputs"];
  steering: Turn["steering"];
}

/** What the stages share. */
interface Work {
  core: Core;
  features: Feature[];
  stored: StoredTurn;
  turn: Turn;
  display: Display;
  headStart: HeadStart;
  /** Makes it the turn's plan. The commit that is open stores it. */
  adopt(plan: Plan): void;
  /** Call before anything that could bring the process down. */
  countCrash(): Promise<void>;
  /** The turn has made progress, so earlier crashes were not its doing. */
  forgiveCrashes(): Promise<void>;
  /** The agent's side of the conversation, once it is open. */
  history?: { session: Session; transcript: Transcript };
}

type Speaking = Work & Required<Pick<Work, "history">> & { author: Speaker; person: Speaker; repairs: Set<Repair> };

/** How much of an answer the judge sees with the next message. */
const GIST = 600;
const NOT_ALL_STORED =
  "⚠️ Part of this turn could not be stored, so work that follows from it may not start. The bot's log has the cause.";
const WAS_STOPPED = "That turn was stopped. Do not take its work up again unless you are asked to.";

/** Throws when the turn has to be resumed later: on shutdown, or when the chat or the database is out of reach. */
export async function runTurn(core: Core, features: Feature[], claimed: Claimed, signal: AbortSignal): Promise<void> {
  const began = performance.now();
  const work = begin(core, features, claimed, signal);
  const { turn, stored, display } = work;
  try {
    await markWaiting(core, turn.conversation.id, turn.inputs, false);
    await resume(work);
    turn.author = await core.surface.admit(turn.inputs[0].person, signal).catch(unlessStopped);
    const outcome = await produce(work)
      .finally(() => work.headStart.end(work.history?.session))
      .catch((error: unknown) => {
        const isResumable =
          !(signal.reason instanceof Stopped) && (signal.aborted || error instanceof LeaseLost || isPassing(error));
        if (isResumable) throw error;
        return outcomeOfError(core, turn, error, saidIn(work));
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

function begin(core: Core, features: Feature[], claimed: Claimed, signal: AbortSignal): Work {
  const { turns, clock } = core;
  const { lease, conversation, stored, inputs, steering } = claimed;
  const ms = { queue: Math.max(0, clock() - inputs[0].at), slot: 0, judge: 0, model: 0, tools: 0, total: 0 };
  const trace = stored.trace ?? { tools: [], spend: NO_SPEND, ms };
  const inOrder = pLimit(1);
  let plan = stored.plan ?? draftPlan(inputs[0]);
  let isPlanned = stored.plan !== undefined;
  const turn: Turn = {
    ...{ id: stored.id, conversation, inputs, steering, author: undefined, trace, signal },
    get plan() {
      return plan;
    },
    distrust() {
      plan = { ...plan, trail: { ...plan.trail, untrusted: true } };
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
  const [display, headStart] = [new Display(core, turn), new HeadStart(core, features, turn)];
  return { core, features, stored, turn, display, headStart, adopt, countCrash, forgiveCrashes };
}

/** Loads what a resumed turn has said. As a commit, it precedes any update of the display, which would remove those posts. */
async function resume(work: Work): Promise<void> {
  const agent = work.stored.plan?.agent;
  if (!agent) return;
  await work.turn.commit(async () => {
    const [session] = await work.core.sessions.live(work.turn.conversation.id, agent);
    if (session) await load(work, session);
  });
}

/** An answer, or a reason that people can see. */
async function produce(work: Work): Promise<Outcome> {
  const { core, features, turn, stored } = work;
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
  const person = forWhom.id === author.id ? author : await core.surface.admit(forWhom, signal);
  if (!person) throw noAccess(forWhom.name);

  const history = work.history ?? (await openSession(work, agent));
  if (!history.session.state.clean) work.adopt({ ...turn.plan, trail: { ...turn.plan.trail, exposed: true } });
  signal.throwIfAborted();
  if (stored.crashes >= MOST_CRASHES) {
    throw new Problem(
      `This message was set aside: the bot crashed ${MOST_CRASHES} times while working on it.`,
      "Send it again in another form. The bot's log may show the cause.",
    );
  }
  return answer({ ...work, history, author, person, repairs: new Set() });
}

async function plan(
  { core, features, turn, stored, headStart, adopt }: Work,
  author: Speaker,
): Promise<Readonly<Plan>> {
  const planner = new Planner(core, features, () => headStart.begin(author));
  if (!stored.plan) {
    turn.signal.throwIfAborted();
    await planner.plan(turn, author, adopt);
    headStart.close();
  }
  if (turn.plan.awaitsVeto) await planner.vet(turn, adopt);
  return turn.plan;
}

async function openSession(work: Work, agent: string): Promise<Speaking["history"]> {
  const { core, turn } = work;
  const [live] = await core.sessions.live(turn.conversation.id, agent);
  return load(work, live ?? (await turn.commit(() => core.sessions.create(turn.conversation.id, agent))));
}

async function load(work: Work, session: Session): Promise<Speaking["history"]> {
  const transcript = await work.core.sessions.transcript(session, work.turn.id);
  work.display.follow(() => transcript.texts());
  work.history = { session, transcript };
  return work.history;
}

/** Tries the chosen model, and then its fallbacks. */
async function answer(work: Speaking): Promise<Outcome> {
  const { core, turn, person, history } = work;
  const choices = await core.chooser.choose(turn, history.session, person, core.engine.warmCache(history.transcript));
  for (let choice = choices.first; ; ) {
    const ending = await attemptOn(work, choice);
    const next = ending.kind === "failed" && choices.after(choice, ending);
    if (!next) return outcomeOf(core, ending, { model: choice.model.ref, answer: saidIn(work), repairs: work.repairs });
    core.log.warn({ model: choice.model.ref, next: next.model.ref, error: ending.error }, "a model failed");
    choice = next;
  }
}

async function attemptOn(work: Speaking, choice: Choice): Promise<Ending> {
  const { core, features, turn, display, author, person, countCrash } = work;
  const { session, transcript } = work.history;
  const { model, effort, modelBy, effortBy } = choice;
  const attempt: Attempt = { turn, agent: session.agent, person, session, choice };
  turn.trace.choice = { model: model.ref, effort, modelBy, effortBy };
  session.state.level = choice.wanted ?? session.state.level;
  display.runningOn(choice);

  const toolbox = await Toolbox.open(core, features, attempt, {
    began: () => display.calling(true),
    ended: work.forgiveCrashes,
  });
  const use = async (request: ToolRequest, approved = false): Promise<ToolOutcome> => {
    await countCrash();
    return toolbox.call(request, { approved }).finally(() => display.calling(false));
  };
  return core.engine.run(
    {
      ...(await briefingOf(core, features, attempt, toolbox)),
      transcript,
      early: work.headStart.early,
      get maySkip() {
        return turn.plan.maySkip && turn.steering.length === 0;
      },
      callTool: use,
      steer: (window, add) =>
        steer(core, features, {
          attempt,
          window,
          add,
          isFirstRequest: transcript.answers().length === 0,
          save: () => save(work),
        }),
      checkpoint: () => turn.commit(() => save(work).then(() => display.sync())),
      onText: (draft) => display.stream(draft),
      onWait: (wait) =>
        display.waiting(wait && { ms: wait.ms, reason: describeWait(model.ref, wait.failure, wait.ms) }),
      onRepair: (repair) => work.repairs.add(repair),
      onCacheMiss(cause) {
        turn.trace.cacheMiss ??= cause;
      },
    },
    accountOf(work, choice),
    (window) => openingOf(core, features, { attempt, author, window, run: (request) => use(request, true) }),
  );
}

function accountOf({ turn, history: { session }, countCrash }: Speaking, { model }: Choice): Account {
  const books = bookIn(turn.trace, "model");
  return {
    purpose: "agent",
    agent: session.agent,
    admitted: countCrash,
    waited: books.waited,
    spent(spend, ms) {
      books.spent(spend, ms);
      const sent = spend.input + spend.cacheRead + spend.cacheWrite;
      if (sent > 0) session.state.contextUse = sent / model.contextWindow;
    },
  };
}

/** Stores the transcript's new entries. Call it inside one of the turn's commits. */
async function save({ core, turn, history }: Work): Promise<void> {
  if (!history?.transcript.opened) return;
  const { session, transcript } = history;
  const entries = transcript.unsaved();
  if (turn.plan.trail.untrusted || turn.plan.trail.exposed) session.state.clean = undefined;
  await core.sessions.save(session, turn.id, entries);
  core.store.afterCommit(() => transcript.markSaved(entries.length));
}

async function finish(work: Work, outcome: Outcome, totalMs: number): Promise<void> {
  const { core, features, turn, display, history } = work;
  const { trace } = turn;
  const { kind, notice } = outcome;
  display.close();
  trace.ms.total = totalMs;
  trace.outcome = { ...outcome, answer: cutMiddle(outcome.answer, GIST) };
  if (kind === "stopped") history?.transcript.addNote(note(WAS_STOPPED));
  const receipt = await receiptOf(work, outcome);
  await end(work, async () => {
    await save(work);
    await display.sync(outcome, receipt);
    for (const feature of features) await feature.finish?.(turn, outcome);
  }).catch(async (error: unknown) => {
    if (error instanceof LeaseLost || isPassing(error)) throw error;
    // The answer has been paid for, so it is shown and the queue moves on, with whatever can still be stored.
    core.log.error({ err: error, conversation: turn.conversation.id }, "a turn could not be ended as usual");
    await turn.commit(() => save(work)).catch(() => {});
    await end(work, () => display.sync({ ...outcome, notice: [notice, NOT_ALL_STORED].filter(Boolean).join("\n") }));
  });
  const times = { ms: Math.round(totalMs), waitedMs: Math.round(trace.ms.slot) };
  core.log.info(
    { conversation: turn.conversation.id, agent: turn.plan.agent, ...trace.choice, ...times, notice },
    `turn ${kind}`,
  );
}

/** The answer is shown even if its receipt cannot be made. */
async function receiptOf({ core, features, turn }: Work, outcome: Outcome): Promise<Receipt | undefined> {
  const receipts = Promise.all(features.map((feature) => feature.receipt?.(turn, outcome)));
  const warn = (error: unknown): undefined => void core.log.warn({ err: error }, "a receipt could not be made");
  return receipts.then((each) => each.find(Boolean), warn);
}

/** Waits out a fault of the database, since resuming the turn would pay for its last answer again. */
async function end({ core, turn }: Work, records: () => Promise<void>): Promise<void> {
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

/** All that the agent has said in this turn. */
function saidIn({ core, history }: Work): string {
  const texts = history?.transcript.texts().filter((text) => text.trim()) ?? [];
  return core.secrets.redact(texts.join("\n\n"));
}

function noAccess(name: string): Problem {
  return new Problem(
    `Nothing was done, because ${plain(name)} no longer has access.`,
    "The owner can give it back in the config.",
  );
}
