// What people, and agents on their behalf, do to a project once it has begun.
import type { Tag } from "../../core/chat/board.ts";
import { type Input, newContext } from "../../core/inbox/input.ts";
import type { Stop } from "../../core/records/turns.ts";
import type { Speaker } from "../../lib/access.ts";
import { fenced, plain } from "../../lib/text/fence.ts";
import { cut, small } from "../../lib/text/words.ts";
import type { Board } from "./board.ts";
import { actorOf, isClosed, maySteer, mayStop, type Project, type Task } from "./model.ts";
import { type Action, sayInPost } from "./posts.ts";
import { cancel, cancelProject, interrupt, pause, pauseProject, resume } from "./transitions.ts";

export interface Update {
  action?: "pause" | "resume" | "cancel";
  /** `from` is the agent that wrote it. */
  note?: { text: string; from?: string };
  agent?: string;
}

const DONE = { pause: "Paused", resume: "Resumed", cancel: "Cancelled" };
/** Discord does not say who has changed a tag. */
const A_RETAG = "a change of its tag";

/** Of a task, or with no `position` of the whole project. Gives what was done, and throws if nothing could be. */
export function update(
  board: Board,
  id: number,
  position: number | undefined,
  person: Speaker,
  change: Update,
): Promise<string> {
  const { action, note, agent } = change;
  return board.changeProject(id, async (project) => {
    const onlyStops = !note && !agent && action !== "resume";
    if (!(onlyStops ? mayStop : maySteer)(project, person)) throw notTheirs(project);
    const task = position === undefined ? undefined : project.tasks[position];
    const name = task ? `${project.name}/${task.id}` : project.name;
    if (!task && (note || agent)) throw new Error("A note or an agent is for one task. Give that task's id.");
    if (task && isClosed(task)) throw new Error(`${name} is ${task.state}, so nothing was changed.`);
    if (note && action && action !== "resume")
      throw new Error(`A note sets a task going, so it cannot go with ${action}.`);
    const said: string[] = [];
    if (task && agent) said.push(await reassign(board, project, task, agent, person));
    if (action) {
      const wasDone = await (task
        ? actOnTask(board, project, task, action, person.name)
        : actOnProject(board, project, action, person.name));
      said.push(wasDone ? `${DONE[action]} ${name}.` : `There is nothing to ${action} in ${name}.`);
    }
    if (task && note) said.push(await passOn(board, task, note, person));
    if (project.pausedBy && !onlyStops) said.push(`The project is paused, so its tasks wait.`);
    return said.join(" ");
  });
}

async function actOnTask(
  { core }: Board,
  project: Project,
  task: Task,
  action: keyof typeof DONE,
  by: string,
): Promise<boolean> {
  return action === "resume" ? resume(project, task) : (action === "pause" ? pause : cancel)(core, project, task, by);
}

async function actOnProject(
  { core }: Board,
  project: Project,
  action: keyof typeof DONE,
  by: string,
): Promise<boolean> {
  if (action !== "resume") return (action === "pause" ? pauseProject : cancelProject)(core, project, by);
  const wasPaused = project.pausedBy !== undefined;
  project.pausedBy = undefined;
  return wasPaused;
}

async function reassign({ core }: Board, project: Project, task: Task, agent: string, by: Speaker): Promise<string> {
  if (agent === task.reviewer) throw new Error(`${agent} reviews that task, and cannot also do it.`);
  if (task.state === "working") await interrupt(core, task, by.name);
  if (task.hasBegun) {
    const why = task.reason ? ` It was blocked: ${JSON.stringify(task.reason)}` : "";
    const text = `You take this task over from ${task.agent}, whose files are in the workspace.${why}`;
    task.feedback = { ...task.feedback, text };
  }
  Object.assign(task, { agent, awaitsReview: false });
  resume(project, task);
  await core.conversations.change(task.conversation, { host: agent });
  await sayInPost(core, task, { text: small(`${plain(by.name)} has given this task to ${agent}.`) });
  return `${agent} now has ${task.id}.`;
}

/** It counts as a message in the task's post. An agent's words come enclosed, so that they are never a go-ahead. */
async function passOn(
  { core }: Board,
  task: Task,
  { text, from }: NonNullable<Update["note"]>,
  { id, name }: Speaker,
): Promise<string> {
  const key = `note/${crypto.randomUUID()}`;
  const words: Pick<Input, "text" | "enclosures"> = from
    ? { text: "", enclosures: [{ kind: "forward", label: `a note that ${from} wrote for ${name}`, text }] }
    : { text };
  const at = core.clock();
  await sayInPost(core, task, { text: `${small(`A note from ${from ?? plain(name)}`)}\n${fenced(text)}` });
  await core.inbox.add(key, task.conversation, {
    kind: "message",
    person: { id, name },
    at,
    context: newContext(key, at),
    ...words,
  });
  return `The note is passed on.`;
}

export async function press(board: Board, argument: string, person: Speaker): Promise<string | undefined> {
  const [action, id, detail] = argument.split(":") as [Action, string, string];
  const number = detail ? Number(detail) : undefined;
  if (action !== "budget" && action !== "push")
    return plain(await update(board, Number(id), number, person, { action }));
  return board.changeProject(Number(id), async (project) => {
    if (person.id !== project.person.id && person.tier !== "owner") throw notTheirs(project);
    if (action === "push" && project.code) project.code.due ??= "offer";
    if (action === "push") return undefined;
    // The button names the limit that it was shown for, so a second press adds nothing.
    if (number !== project.shortAt || !number) return "That has been dealt with already.";
    const { accounts } = board.core.ledger;
    const { usd } = await accounts.balanceOf(project.account);
    // Requests that were under way may have cost more than a small budget, and the work must still go on.
    const amounts = 1 + Math.max(0, Math.floor((usd - number) / project.budgetUsd));
    await accounts.setLimit(project.account, number + amounts * project.budgetUsd);
    return undefined;
  });
}

/** Only what holds work back is taken from a tag. */
export function retagged(board: Board, conversation: string, tag: Tag): Promise<void> {
  return board.changeTask(conversation, async (project, task) => {
    if (tag === "Cancelled") await cancel(board.core, project, task, A_RETAG);
    else if (tag === "Blocked" || tag === "Waiting") await pause(board.core, project, task, A_RETAG);
  });
}

/** Stop pauses the task in whose post it is given, and with `background` the projects that began in its conversation. */
export async function stopped(board: Board, stop: Stop): Promise<string[]> {
  const { conversation, by, only, agent, background, onward, stopper } = stop;
  const { core, records } = board;
  const isTheirs = ({ person }: Project): boolean => !only || only === person.id;
  const said: string[] = [];
  if (await records.ofTask(conversation)) {
    await board.changeTask(conversation, async (project, task) => {
      const applies = isTheirs(project) && (!agent || agent === (actorOf(task) ?? task.agent));
      if (applies && (await pause(core, project, task, by, stopper !== undefined)))
        said.push(`Paused the task ${plain(task.title)}.`);
    });
  }
  const open = background && !agent ? await records.open("%") : [];
  const beganHere = (project: Project): boolean =>
    project.conversation === conversation || (onward === true && project.origins.includes(conversation));
  for (const { id } of open.filter(beganHere)) {
    await board.changeProject(id, async (project) => {
      if (isTheirs(project) && (await pauseProject(core, project, by)))
        said.push(`Paused the project ${plain(project.title)}.`);
    });
  }
  return said;
}

/** An earlier bot has gone on with this work since the backup, so a person must say whether to go on from here. */
export async function setAside(board: Board, conversation: string): Promise<void> {
  const own = (await board.records.ofTask(conversation))?.project;
  for (const { id } of [...(own ? [own] : []), ...(await board.records.openIn(conversation))])
    await board.changeProject(id, (project) => pauseProject(board.core, project, "a restore"));
}

/** The words of a finished project go with its conversations. Its name stays, since the ledger and a branch bear it. */
export async function erase({ records }: Board, conversation: string): Promise<void> {
  const { project, task } = (await records.ofTask(conversation)) ?? {};
  if (!project?.tasks.every(isClosed) || !project.isReported || project.code?.due || !task) return;
  project.goal = "";
  Object.assign(task, {
    instructions: "",
    heard: [],
    result: undefined,
    record: undefined,
    feedback: undefined,
    reason: undefined,
  });
  await records.save(project, false);
}

function notTheirs({ person }: Project): Error {
  return new Error(`No: that is ${cut(person.name, 80)}'s project, and you may not do that to it.`);
}
