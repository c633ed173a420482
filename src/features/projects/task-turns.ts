// What a task adds to the turns in its conversation, and what their ends do to it.
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { joinPassages } from "../../core/inbox/envelope.ts";
import type { Halt, Outcome, Turn } from "../../core/records/turn.ts";
import { passageOf } from "../../core/turn/briefing.ts";
import type { Decision } from "../../core/turn-hooks.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { DAY, MINUTE, SECOND } from "../../lib/time.ts";
import { roomIn, SMALL_WINDOW } from "../../pi/window.ts";
import type { Board } from "./board.ts";
import { BEGIN, briefOf, newsFor, promptOf, withDistrustOf } from "./briefing.ts";
import { isLost } from "./checkouts.ts";
import {
  actorOf,
  branchOf,
  isAtRest,
  isClosed,
  mayBeDirty,
  maySteer,
  messagesIn,
  type Project,
  type Task,
} from "./model.ts";
import { block, resume, setBack } from "./transitions.ts";

declare module "../../core/records/turn.ts" {
  interface Halt {
    /** The task's state is the reason. With `kept`, its agent reads the message when it starts. */
    byTask?: "refused" | "kept";
    /** The task's checkout is gone. */
    isLost?: boolean;
  }
  interface Trace {
    /** Its agent was given the news of its task, with this many of the messages. */
    heard?: number;
  }
}

const FIRST_RETRY = 5 * SECOND;
const LONGEST_RETRY = 15 * MINUTE;
const LONGEST_OUTAGE = DAY;
const NOT_NOW: Halt = { reason: "The task is paused, or has moved on.", shown: false, byTask: "refused" };
const kept = (why: string): Halt => ({
  reason: small(`Noted. ${why}, and its agent will read this first.`),
  shown: true,
  byTask: "kept",
});

const LOST: Halt = {
  reason: small("The task's checkout is gone, so it is made again from what was saved."),
  shown: true,
  byTask: "kept",
  isLost: true,
};

export type TaskHooks = Required<Pick<Feature, "consider" | "veto" | "prompt" | "privateText" | "open" | "finish">>;

export function taskHooks(board: Board): TaskHooks {
  const { core, records } = board;
  const find = ({ conversation }: Turn) => records.ofTask(conversation.id);

  return {
    async consider(turn, author) {
      const isMessage = turn.inputs[0].kind === "message";
      const asker = isMessage ? (await core.cards.openFor(turn)).at(-1)?.agent : undefined;
      return {
        decide: (plan) =>
          board.changeTask(turn.conversation.id, async (project, task) => {
            const wakes = isMessage && maySteer(project, author) && !turn.inputs.every(({ forOthers }) => forOthers);
            // With a card open, the message may be about that.
            if (wakes && isUnderWay(project, task)) takeUp(project, task, asker !== undefined);
            return decisionFor(project, task, plan.agent ?? asker ?? task.agent);
          }),
      };
    },
    async veto(turn) {
      const found = await find(turn);
      if (!found) return undefined;
      const { project, task } = found;
      const halt = vetoOf(project, task, turn);
      const hasCheckout = task.isPrepared && !isClosed(task);
      return halt ?? (hasCheckout && (await isLost(core, turn.conversation.scope)) ? LOST : undefined);
    },
    async prompt({ turn, agent }) {
      const found = await find(turn);
      return found && promptOf(found.project, agent !== found.task.agent, core.config);
    },
    async privateText({ turn, choice }) {
      const found = await find(turn);
      return found && briefOf(found.project, found.task, roomIn(choice.model.contextWindow));
    },
    async open({ turn, agent }, opening) {
      const { task } = (await find(turn)) ?? {};
      turn.trace.heard = task?.heard.length;
      const news = task && !isClosed(task) ? newsFor(task, agent) : [];
      if (turn.inputs[0].kind === "message") return joinPassages([...news, opening]);
      // The judge has read the instructions in the input. The agent has them in its private text.
      return joinPassages([turn.inputs[0].startsTask ? { text: BEGIN, images: [] } : opening, ...news]);
    },
    finish: (turn, outcome) =>
      board.changeTask(turn.conversation.id, (project, task) => conclude(board, project, task, turn, outcome), turn.id),
  };
}

/** Whether its agent could work in it now. */
function isUnderWay({ code }: Project, { hasBegun, isPrepared, merge }: Task): boolean {
  return hasBegun === true && !merge && (!code || isPrepared === true);
}

/** A person's message sets a task going, and takes back what it had submitted unless that `stands`. */
function takeUp(project: Project, task: Task, stands: boolean): void {
  if (isClosed(task)) return;
  resume(project, task);
  if (stands) return;
  task.isDirty = mayBeDirty(task);
  task.state = task.isDirty ? "preparing" : "working";
}

function decisionFor(project: Project, task: Task, agent: string): Decision {
  const isAuthor = agent === task.agent;
  const gone =
    project.code && task.state === "done" ? ` Its work is on ${branchOf(project)}, and its checkout is gone.` : "";
  return {
    agent,
    model: isAuthor && task.model ? { ref: task.model, by: "the task" } : undefined,
    readOnly: (project.code && (!isAuthor || isClosed(task))) || undefined,
    notes: isClosed(task) ? [`This task is ${task.state}.${gone} Only answer: further work needs task_add.`] : [],
  };
}

function vetoOf(project: Project, task: Task, { inputs, author, plan }: Turn): Halt | undefined {
  const [{ kind }] = inputs;
  if (kind === "message" && author) {
    if (inputs.every(({ forOthers }) => forOthers)) return { ...NOT_NOW, reason: "It was written to someone else." };
    if (maySteer(project, author)) {
      if (isClosed(task) || plan.card) return undefined;
      if (project.pausedBy) return kept("The project is paused");
      if (mayBeDirty(task)) return kept("The work is taken back");
      if (isUnderWay(project, task) || task.merge) return undefined;
      return kept(task.hasBegun ? "Its checkout is being made" : "The task has not begun");
    }
    const who = `${plain(project.person.name)}${project.tier === "owner" ? "" : ", an admin or the owner"}`;
    return { reason: `Only ${who} may steer this task, since it runs at that tier.`, shown: true, byTask: "refused" };
  }
  if (isClosed(task) && kind !== "task") return undefined;
  const isPaused = (task.pausedBy || project.pausedBy) && !plan.card;
  return isPaused || actorOf(task) !== (plan.agent ?? task.agent) ? NOT_NOW : undefined;
}

async function conclude(board: Board, project: Project, task: Task, turn: Turn, outcome: Outcome): Promise<void> {
  const { core } = board;
  const { plan, inputs, trace } = turn;
  const [{ kind }] = inputs;
  const notice = outcome.notice?.replace(/^⚠️ |\\/g, "") ?? "";
  const isByPerson = kind === "message";
  // What people have allowed for the task's work stays allowed. Nothing washes out distrust.
  const own = (isByPerson && !plan.card) || !trace.choice ? task.context : plan.context;
  task.context = withDistrustOf(
    withDistrustOf({ ...own, requestId: task.context.requestId }, task.context),
    plan.context,
  );
  noteHeard(core, task, turn, outcome);
  if (plan.halt?.byTask === "kept") takeUp(project, task, !isUnderWay(project, task));
  if (plan.halt?.isLost && !isAtRest(task)) {
    const text = "Your checkout was deleted, and has been made again from your last commit. Later changes are lost.";
    Object.assign(task, { state: "waiting", isPrepared: false, feedback: { ...task.feedback, text } });
  }
  if (kind === "step" && outcome.kind === "failed") return stepFailed(board, project, task, notice);
  if (isAtRest(task) || task.pausedBy || plan.halt?.byTask || outcome.kind === "stopped") return;
  if (plan.halt) return block(core, project, task, plan.halt.reason);
  const { busy, asking } = await board.activity(turn.id);
  const isPending = busy.has(task.conversation) || asking.has(task.conversation);
  if (kind === "lapse") return isPending ? undefined : block(core, project, task, "Its card got no answer.");
  if (core.inputKinds[kind]?.handle) return;

  if (outcome.waitsFor === "provider") return waitOutOutage(board, project, task, notice);
  task.outageSince = undefined;
  if (outcome.waitsFor) task.wait = { budget: outcome.waitsFor };
  else if (isPending || isByPerson || outcome.unfinished || outcome.kind === "waiting") return;
  else if (outcome.kind === "failed") await setBack(core, project, task, `Its turn failed: ${notice}`);
  else
    await setBack(
      core,
      project,
      task,
      `The turn ended with no call to ${task.state === "review" ? "task_review" : "task_finish or task_block"}.`,
    );
}

/** Keeps people's messages for the agents that have not read them: a reviewer, a successor, or one that has yet to start. */
function noteHeard(core: Core, task: Task, turn: Turn, outcome: Outcome): void {
  const { plan, trace, author } = turn;
  const reader = trace.heard === undefined ? undefined : plan.agent;
  for (const { readBy } of task.heard.slice(0, trace.heard)) {
    if (reader && !readBy.includes(reader)) readBy.push(reader);
  }
  if (reader === task.agent) task.feedback = undefined;
  if (!author || isClosed(task) || outcome.withdrawn || (plan.halt && plan.halt.byTask !== "kept")) return;
  const messages = messagesIn(turn);
  if (messages.length > 0)
    task.heard.push({ ...passageOf(core, messages, author, SMALL_WINDOW), readBy: reader ? [reader] : [] });
}

/** Each wait is as long as the outage has lasted. */
async function waitOutOutage({ core }: Board, project: Project, task: Task, notice: string): Promise<void> {
  const now = core.clock();
  task.outageSince ??= now;
  const lasted = now - task.outageSince;
  if (lasted >= LONGEST_OUTAGE) return block(core, project, task, `Its provider has been out for a day. ${notice}`);
  task.wait = { until: now + Math.min(Math.max(FIRST_RETRY, lasted), LONGEST_RETRY) };
}

/** A failure to save a blocked task's work is not tried again, since that work is still in its checkout. */
async function stepFailed({ core }: Board, project: Project, task: Task, notice: string): Promise<void> {
  task.merge = undefined;
  if (isAtRest(task)) task.isUnsaved = false;
  else await block(core, project, task, notice);
}
