import type { Speaker } from "../../lib/access.ts";
import type { Ending, Repair } from "../../pi/assignment.ts";
import type { Account } from "../../pi/calls.ts";
import type { ToolOutcome, ToolRequest } from "../../pi/tools.ts";
import type { OpenSession } from "../records/sessions.ts";
import type { Attempt, Choice, Outcome } from "../records/turn.ts";
import { bookIn } from "./books.ts";
import { briefingOf, openingOf } from "./briefing.ts";
import { describeWait, outcomeOf } from "./outcomes.ts";
import { steer } from "./steering.ts";
import { Toolbox } from "./toolbox.ts";
import type { Work } from "./work.ts";

/** A turn whose agent is about to answer `person`. */
interface Speaking extends Work, OpenSession {
  author: Speaker;
  person: Speaker;
  repairs: Set<Repair>;
}

/** Tries the chosen model, and then its fallbacks. */
export async function answer(work: Speaking): Promise<Outcome> {
  const { core, turn, person, session, transcript, history, repairs } = work;
  const choices = await core.chooser.choose(turn, session, person, core.engine.warmCache(transcript));
  for (let choice = choices.first; ; ) {
    const ending = await attemptOn(work, choice);
    const next = ending.kind === "failed" && choices.after(choice, ending);
    if (!next) return outcomeOf(core, ending, { model: choice.model.ref, answer: history.said(), repairs });
    core.log.warn({ model: choice.model.ref, next: next.model.ref, error: ending.error }, "a model failed");
    choice = next;
  }
}

async function attemptOn(work: Speaking, choice: Choice): Promise<Ending> {
  const { core, features, turn, display, history, session, transcript, author, person, countCrash } = work;
  const { model, effort, modelBy, effortBy } = choice;
  const attempt: Attempt = { turn, agent: session.agent, person, session, choice };
  turn.trace.choice = { model: model.ref, effort, modelBy, effortBy };
  session.state.level = choice.wanted ?? session.state.level;
  display.runningOn(choice);

  const toolbox = await Toolbox.open(core, features, attempt, {
    calling: (step, isRunning) => display.calling(step, isRunning),
    ended: work.forgiveCrashes,
  });
  const use = async (request: ToolRequest, approved = false): Promise<ToolOutcome> => {
    await countCrash();
    return toolbox.call(request, { approved });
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
      isPrivate: (call) => toolbox.isPrivate(call),
      steer: (window, add) =>
        steer(core, features, {
          attempt,
          window,
          add,
          isFirstRequest: transcript.answers().length === 0,
          save: () => history.save(),
        }),
      checkpoint: () => turn.commit(() => history.save().then(() => display.sync())),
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

function accountOf({ turn, session, countCrash }: Speaking, { model }: Choice): Account {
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
