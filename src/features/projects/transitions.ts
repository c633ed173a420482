// The changes of a task's state that more than one thing can bring about. Call them inside one of the board's changes.

import type { Core } from "../../core/core.ts";
import type { Enclosure } from "../../core/inbox/input.ts";
import { leaveNote } from "../../core/notes.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { attemptsLeft, withDistrustOf } from "./briefing.ts";
import { ATTEMPTS, dependenciesOf, isAtRest, isClosed, mayBeDirty, type Project, type Task } from "./model.ts";
import { blockedPost, sayInPost, taskButtons } from "./posts.ts";

type Parts = Core<"chat" | "turns">;

/** Spends an attempt. `why` is the bot's own sentence, for the agent and for people. */
export async function setBack(
  core: Parts,
  project: Project,
  task: Task,
  why: string,
  enclosures?: Enclosure[],
): Promise<void> {
  task.attempts++;
  const isLast = task.attempts >= ATTEMPTS;
  // A silent reviewer is asked again, and the work stands.
  if (task.state !== "review" || enclosures) {
    task.state = "working";
    task.feedback = {
      text: `${why} Go on until you can call task_finish. ${isLast ? "" : attemptsLeft(task)}`.trim(),
      enclosures,
    };
  }
  if (isLast) await block(core, project, task, `It has used all ${ATTEMPTS} attempts. ${why}`);
}

export async function block(core: Parts, project: Project, task: Task, reason: string, pings = true): Promise<void> {
  Object.assign(task, {
    state: "blocked",
    isDirty: mayBeDirty(task),
    reason,
    awaitsReview: task.state === "review",
    isUnsaved: task.isPrepared,
    ...NO_WAIT,
  });
  await windUp(core, task, "The task is blocked.");
  await sayInPost(core, task, blockedPost(project, task, pings));
}

/** Its check has passed, and its reviewer, if it has one, has agreed. */
export async function accept(core: Parts, project: Project, task: Task): Promise<void> {
  if (project.code || (await hasMessage(core, task))) task.state = "merging";
  else complete(project, task);
}

/** A message that waits may take the work back, so the task must not close before its turn. */
export async function hasMessage({ inbox }: Parts, { conversation }: Task): Promise<boolean> {
  return (await inbox.waiting(conversation)).some(({ kind }) => kind === "message");
}

export function complete(project: Project, task: Task): void {
  Object.assign(task, { state: "done", record: undefined, merge: undefined, ...NO_WAIT });
  for (const later of project.tasks)
    if (later.after.includes(task.id)) later.context = withDistrustOf(later.context, task.context);
}

export async function pause(core: Parts, project: Project, task: Task, by: string, pings = false): Promise<boolean> {
  if (isAtRest(task) || task.pausedBy || task.merge) return false;
  task.pausedBy = by;
  await interrupt(core, task, by);
  await sayInPost(core, task, {
    text: small(`⏸ Paused by ${plain(by)}. A reply to this message sets it going again.`),
    ping: pings ? project.person.id : undefined,
    buttons: taskButtons(project, task),
  });
  return true;
}

/** For a person only. A task that waited for a cancelled one then goes ahead without it. */
export function resume(project: Project, task: Task): boolean {
  if (isClosed(task) || !(task.pausedBy || task.wait || task.state === "blocked")) return false;
  if (task.state === "blocked") {
    const after = dependenciesOf(project, task).flatMap(({ id, state }) => (state === "cancelled" ? [] : id));
    Object.assign(task, {
      state: task.awaitsReview ? "review" : "waiting",
      attempts: 0,
      isUnsaved: false,
      reason: undefined,
      after,
    });
  }
  Object.assign(task, NO_WAIT);
  return true;
}

export async function cancel(core: Parts, project: Project, task: Task, by: string): Promise<boolean> {
  if (isClosed(task) || task.merge) return false;
  Object.assign(task, { state: "cancelled", isDirty: mayBeDirty(task), isUnsaved: task.isPrepared, ...NO_WAIT });
  await interrupt(core, task, by);
  await windUp(core, task, "The task was cancelled.");
  if (task.hasBegun || !project.cancelledBy)
    await sayInPost(core, task, { text: small(`✖ Cancelled by ${plain(by)}.`) });
  if (project.cancelledBy) return true;
  for (const later of project.tasks) if (later.after.includes(task.id)) await blockIfOrphaned(core, project, later);
  return true;
}

export async function blockIfOrphaned(core: Parts, project: Project, task: Task): Promise<void> {
  const lost = dependenciesOf(project, task).find(({ state }) => state === "cancelled");
  if (!lost || task.state !== "waiting") return;
  await block(
    core,
    project,
    task,
    `It comes after ${lost.id}, which was cancelled. Resumed, it goes ahead without that.`,
    false,
  );
}

export async function pauseProject(core: Parts, project: Project, by: string): Promise<boolean> {
  if (project.pausedBy || project.isReported) return false;
  project.pausedBy = by;
  for (const task of project.tasks) if (!isAtRest(task) && !task.merge) await interrupt(core, task, by);
  return true;
}

export async function cancelProject(core: Parts, project: Project, by: string): Promise<boolean> {
  if (project.tasks.every(isClosed)) return false;
  Object.assign(project, { cancelledBy: by, pausedBy: undefined, isReported: true });
  for (const task of project.tasks) await cancel(core, project, task, by);
  await leaveNote(core, `project/${crypto.randomUUID()}`, project, `${by} has cancelled the project ${project.name}.`);
  return true;
}

/** Ends what a task has left open, and wakes nobody. */
export async function windUp({ cards, stops }: Parts, { conversation }: Task, why: string): Promise<void> {
  await stops.stopJobs({ conversation, by: "the bot" });
  for (const card of await cards.openIn(conversation))
    await cards.settle(card, `${why} Nothing on this card was done.`);
}

const NO_WAIT = { wait: undefined, outageSince: undefined, pausedBy: undefined } satisfies Partial<Task>;

/** People's waiting messages stay. The bot's own waiting inputs are vetoed when their turn comes. */
export async function interrupt({ turns, stops }: Parts, { conversation }: Task, by: string): Promise<void> {
  for (const turn of await turns.running(conversation)) await turns.cutOff(turn, by);
  await stops.stopJobs({ conversation, by });
}
