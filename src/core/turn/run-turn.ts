import { capped, type Speaker } from "../../lib/access.ts";
import { isBug, Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";
import type { Ending, Repair } from "../../pi/run-options.ts";
import type { ToolOutcome, ToolRequest } from "../../pi/tools.ts";
import type { Transcript } from "../../pi/transcript.ts";
import { isPassing } from "../../store/faults.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import { isFromGuest } from "../inbox/input.ts";
import { LeaseLost, MOST_CRASHES } from "../jobs/supervisor.ts";
import type { Attempt, Outcome, Turn } from "../records/turn.ts";
import { closedReason } from "../team/rules.ts";
import { billingOf } from "./billing.ts";
import { briefingOf, withFilesRead } from "./briefing.ts";
import { Display } from "./display.ts";
import { finish } from "./finish.ts";
import { HeadStart } from "./head-start.ts";
import { History } from "./history.ts";
import { describeWait, outcomeOf, outcomeOfError, Stopped, unlessStopped } from "./outcomes.ts";
import { Planner } from "./planner.ts";
import { steer } from "./steering.ts";
import { Toolbox } from "./toolbox.ts";

/**
 * One turn, top to bottom: read its files, plan it, open the agent's session, try models until one answers, and finish.
 * Each stage stores what it has done, so a turn that was cut off takes the same way and skips what is there.
 */
export class TurnRun {
  readonly #core: Core;
  readonly #features: Feature[];
  readonly #turn: Turn;
  readonly #history: History;
  readonly #display: Display;
  readonly #headStart: HeadStart;
  readonly #repairs = new Set<Repair>();

  constructor(core: Core, features: Feature[], turn: Turn) {
    this.#core = core;
    this.#features = features;
    this.#turn = turn;
    this.#history = new History(core, turn);
    this.#display = new Display(core, turn, () => this.#history.texts());
    this.#headStart = new HeadStart(core, features, turn);
  }

  /**
   * Throws when the turn has to be resumed later: on shutdown, or when the chat or the database is out of reach. With a
   * `bug` that was met on the way here, the turn only fails.
   */
  async toEnd(bug?: unknown): Promise<void> {
    const [core, turn, history, display] = [this.#core, this.#turn, this.#history, this.#display];
    const { signal } = turn;
    const began = performance.now();
    try {
      try {
        if (turn.isPlanned && turn.plan.agent) await history.resume(turn.plan.agent);
        const [first] = turn.inputs;
        const author = isFromGuest(first)
          ? { ...first.person, tier: "guest" as const }
          : await core.surface.admit(first.person, signal).catch(unlessStopped);
        turn.author = capped(author, first.context.ceiling);
      } catch (error) {
        if (!isBug(error)) throw error;
        bug = error;
      }
      const outcome = await (bug ? Promise.reject(bug) : this.#produce())
        .finally(() => this.#headStart.end(history.opened?.session))
        .catch((error: unknown) => {
          const isResumable =
            !(signal.reason instanceof Stopped) && (signal.aborted || error instanceof LeaseLost || isPassing(error));
          if (isResumable) throw error;
          return outcomeOfError(core, turn, error, history.said());
        });
      display.close();
      turn.trace.ms.total = performance.now() - began;
      await finish(core, this.#features, turn, outcome, history, display);
    } catch (error) {
      // The process is alive, so this was no crash. But an error that lasts counts as one, or requests would repeat for ever.
      if (signal.aborted || isPassing(error)) await turn.crashes.uncount();
      throw error;
    } finally {
      display.close();
    }
  }

  /** An answer, or a reason that people can see. */
  async #produce(): Promise<Outcome> {
    const [core, features, turn] = [this.#core, this.#features, this.#turn];
    const { inputs, author, signal } = turn;
    if (!author) throw noAccess(inputs[0].person.name);
    const handle = core.inputKinds[inputs[0].kind]?.handle;
    if (handle) {
      signal.throwIfAborted();
      return handle(turn);
    }

    turn.inputs = await withFilesRead(core, features, turn, inputs);
    await this.#plan(author);
    const { halt, agent, person: forWhom, context } = turn.plan;
    if (halt || !agent) return { kind: halt?.shown ? "failed" : "skipped", answer: "", notice: halt?.reason };
    const admitted = forWhom.id === author.id ? author : await core.surface.admit(forWhom, signal);
    const person = capped(admitted, context.ceiling);
    if (!person) throw noAccess(forWhom.name);
    // Every way to an agent ends here, and its access may have changed since the input was let in.
    if (!turn.subagent && !(await core.team.isOpenTo(person, agent)))
      return { kind: "failed", answer: "", notice: closedReason(agent) };

    const { session, transcript } = await this.#history.open(agent);
    if (!session.state.clean) turn.adopt({ ...turn.plan, context: { ...context, exposed: true } });
    signal.throwIfAborted();
    if (turn.crashes.before >= MOST_CRASHES) throw setAside();

    const choices = await core.chooser.choose(turn, session, person, core.engine.warmCache(transcript));
    for (let choice = choices.first; ; ) {
      const attempt = {
        ...{ turn, agent, session, choice },
        // A request that steers the turn may lower its ceiling.
        get person() {
          return capped(person, turn.plan.context.ceiling) ?? person;
        },
      };
      const ending = await this.#attempt(attempt, transcript, author);
      const model = choice.model.ref;
      const next = ending.kind === "failed" && choices.after(choice, ending);
      if (!next) return outcomeOf(core, ending, { model, answer: this.#history.said(), repairs: this.#repairs });
      core.log.warn({ model, next: next.model.ref, error: ending.error }, "a model failed");
      choice = next;
    }
  }

  async #plan(author: Speaker): Promise<void> {
    const turn = this.#turn;
    const planner = new Planner(this.#core, this.#features, (agent) => {
      this.#history.readAhead(agent);
      this.#headStart.begin(agent, author);
    });
    if (!turn.isPlanned) {
      turn.signal.throwIfAborted();
      await planner.plan(turn, author);
      this.#headStart.close();
    }
    if (turn.plan.awaitsVeto) await planner.vet(turn);
  }

  /** Runs the agent's loop on one model, and ties it to the tools, the store and the display. */
  async #attempt(attempt: Attempt, transcript: Transcript, author: Speaker): Promise<Ending> {
    const [core, features, history, display] = [this.#core, this.#features, this.#history, this.#display];
    const { turn, agent, session, choice } = attempt;
    const { model, effort, modelBy, effortBy } = choice;
    turn.trace.choice = { model: model.ref, effort, modelBy, effortBy };
    session.state.level = choice.wanted ?? session.state.level;
    display.runningOn(choice);

    const toolbox = await Toolbox.open(core, features, attempt, (step, isRunning) => display.calling(step, isRunning));
    const callTool = (request: ToolRequest, approved = false): Promise<ToolOutcome> => toolbox.call(request, approved);
    const billing = billingOf(turn, turn.subagent ? "worker" : "agent", agent);
    return core.engine.run(
      {
        ...(await briefingOf(core, features, attempt, toolbox, author, (request) => callTool(request, true))),
        ...{ transcript, callTool, early: this.#headStart.early },
        get maySkip() {
          return turn.plan.maySkip && turn.steering.length === 0;
        },
        isPrivate: (call) => toolbox.isPrivate(call),
        steer: (window, add) => steer(core, features, attempt, history, window, add),
        checkpoint: () => turn.commit(() => history.save().then(() => display.sync())),
        onText: (draft) => display.stream(draft),
        onWait: (wait) =>
          display.waiting(wait && { ms: wait.ms, reason: describeWait(model.ref, wait.failure, wait.ms) }),
        onRepair: (repair) => this.#repairs.add(repair),
        onCacheMiss(cause) {
          turn.trace.cacheMiss ??= cause;
        },
      },
      {
        ...billing,
        admitted: turn.crashes.count,
        spent(spend, ms) {
          billing.spent?.(spend, ms);
          const sent = spend.input + spend.cacheRead + spend.cacheWrite;
          if (sent > 0) session.state.contextUse = sent / model.contextWindow;
        },
      },
    );
  }
}

function noAccess(name: string): Problem {
  return new Problem(
    `Nothing was done, because ${plain(name)} no longer has access.`,
    "The owner can give it back under access in the settings.",
  );
}

function setAside(): Problem {
  return new Problem(
    `This message was set aside: the bot crashed ${MOST_CRASHES} times while working on it.`,
    "Send it again in another form. The bot's log may show the cause.",
  );
}
