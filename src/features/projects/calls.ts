// What the tools of projects do. Their declarations are in tools.ts, which a plain chat loads without this.
import { tag } from "../../core/inbox/envelope.ts";
import { mayUse } from "../../core/team/rules.ts";
import { type Call, isUnattended } from "../../core/tool.ts";
import { count, fits } from "../../lib/text/words.ts";
import type { ToolOutcome } from "../../pi/tools.ts";
import { addTasks, agentFor, checkTasks, refusal } from "./add.ts";
import type { Board } from "./board.ts";
import { resultOf } from "./briefing.ts";
import { listProjects, projectNamed, targetOf, visibleProjects } from "./listing.ts";
import { type Update, update } from "./manage.ts";
import { actorOf, isForPerson, maySteer, messagesIn, type Project, type State, type Task, UNASKED } from "./model.ts";
import { faultsIn, type PlannedTask } from "./plan.ts";
import { sayInPost } from "./posts.ts";
import { accept, block, setBack, windUp } from "./transitions.ts";

export { propose } from "./plan-card.ts";

const UNREAD_FAILURE = "Refused for now: an earlier call of this answer failed. Read its result, and then decide.";

export interface Addition {
  project?: string;
  tasks: PlannedTask[];
}

export function finishTask(board: Board, result: string, call: Call): Promise<ToolOutcome> {
  if (call.followsFailure) throw new Error(UNREAD_FAILURE);
  return inOwnTask(board, call, "working", async (_, task) => {
    Object.assign(task, {
      state: "checking",
      result: board.core.secrets.redact(result),
      feedback: undefined,
      commit: undefined,
    });
    await windUp(board.core, task, "The task was submitted.");
    await sayInPost(board.core, task, {
      speaker: call.agent,
      text: result,
      untrusted: call.turn.plan.context.untrusted,
    });
    return "Submitted. You will be told if it comes back.";
  });
}

export function blockTask(board: Board, reason: string, call: Call): Promise<ToolOutcome> {
  return inOwnTask(board, call, "working", async (project, task) => {
    await block(board.core, project, task, board.core.secrets.redact(`${call.agent} says: ${reason}`));
    return "The task is blocked until a person writes.";
  });
}

export function reviewTask(
  board: Board,
  { accept: accepts, comment }: { accept: boolean; comment?: string },
  call: Call,
): Promise<ToolOutcome> {
  const { core } = board;
  if (!accepts && !comment) throw new Error("Say in comment what its author must change.");
  if (accepts && call.followsFailure) throw new Error(UNREAD_FAILURE);
  return inOwnTask(board, call, "review", async (project, task) => {
    const verdict = accepts ? "Accepted." : "Returned.";
    const untrusted = call.turn.plan.context.untrusted;
    await sayInPost(core, task, { speaker: call.agent, text: `**${verdict}** ${comment ?? ""}`, untrusted });
    await windUp(core, task, "The review is over.");
    const why = `${call.agent} has reviewed the work, and returned it.`;
    // What a person has written meanwhile is for the author.
    const isUnread = messagesIn(call.turn).length > 0 || task.heard.some(({ readBy }) => !readBy.includes(task.agent));
    if (accepts && isUnread) task.state = "working";
    else if (accepts) await accept(core, project, task);
    else
      await setBack(core, project, task, why, [
        { kind: "forward", label: `${call.agent}'s comment`, text: comment ?? "" },
      ]);
    return verdict;
  });
}

/** Ends the turn. */
function inOwnTask(
  board: Board,
  call: Call,
  state: State,
  work: (project: Project, task: Task) => Promise<string>,
): Promise<ToolOutcome> {
  return call.commit(() =>
    board.changeTask(call.turn.conversation.id, async (project, task) => {
      if (task.state !== state || actorOf(task) !== call.agent)
        throw new Error(`Refused: the task is not with you now. Its state is "${task.state}".`);
      return { text: await work(project, task), ends: true };
    }),
  );
}

/** A check that no card has shown is held if the agent could not have run it unasked. */
export async function whyAdditionHeld(
  board: Board,
  addition: Addition,
  call: Call,
): Promise<string | boolean | undefined> {
  const { shell, config, team } = board.core;
  const { project, tasks } = await checkAddition(board, addition, call);
  if (!isUnattended(call) && !isForPerson(call)) return UNASKED;
  const known = project.tasks.map(({ check }) => check);
  for (const { check } of tasks) {
    if (!check || !shell || known.includes(check)) continue;
    const { name } = shell.tool;
    const isOwn = mayUse(await team.agent(call.agent), name) && !config.hold.some((pattern) => fits(name, pattern));
    const reason = isOwn ? await shell.whyHeld(call.turn.conversation.scope, check, call) : "it runs a command.";
    if (reason) return `of a task's check: ${reason}`;
  }
  return undefined;
}

export async function addToProject(board: Board, addition: Addition, call: Call): Promise<string> {
  const {
    project: { id },
    tasks,
  } = await checkAddition(board, addition, call);
  return call.commit(() =>
    board.changeProject(id, async (project) => {
      // Another task may have added some meanwhile.
      const faults = faultsIn(
        tasks,
        project.tasks.map((task) => task.id),
      );
      if (project.cancelledBy) faults.push(`${project.name} was cancelled.`);
      if (faults.length > 0) throw refusal(faults);
      await addTasks(board.core, project, tasks, call.turn.plan.context, call.agent);
      return `Added ${count(tasks.length, "task")} to ${project.name}.${project.pausedBy ? " The project is paused." : ""}`;
    }),
  );
}

/** What a reviewed task adds is reviewed too, or its agent could get round its reviewer. */
async function checkAddition(
  board: Board,
  addition: Addition,
  { turn, person }: Call,
): Promise<{ project: Project; tasks: PlannedTask[] }> {
  const own = await board.records.ofTask(turn.conversation.id);
  if (!own && !addition.project) throw new Error("Name the project.");
  const project = own?.project ?? (await projectNamed(board, person, addition.project ?? ""));
  if (own && addition.project && (await projectNamed(board, person, addition.project)).id !== project.id)
    throw new Error(`A task can add only to its own project, ${project.name}.`);
  if (!maySteer(project, person)) throw new Error(`Refused: ${project.name} runs at the ${project.tier} tier.`);
  const ids = project.tasks.map(({ id }) => id);
  const tasks = await checkTasks(board.core, { ...person, tier: project.tier }, addition.tasks, ids);
  const { agent: author, reviewer: usual } = own?.task ?? {};
  const reviewerOf = ({ agent, reviewer }: PlannedTask): string | undefined =>
    usual ? (agent === usual ? author : usual) : reviewer;
  const named = tasks.find((task) => task.reviewer && task.reviewer !== reviewerOf(task));
  if (named)
    throw refusal([
      `${named.id} is reviewed by ${reviewerOf(named)}, since this task is reviewed. Leave reviewer out.`,
    ]);
  return { project, tasks: tasks.map((task) => ({ ...task, reviewer: reviewerOf(task) })) };
}

export async function updateTask(
  board: Board,
  args: Omit<Update, "note"> & { id: string; note?: string },
  call: Call,
): Promise<string> {
  const { id, action, note } = args;
  if (!action && !note && !args.agent) throw new Error("Nothing was changed: give an action, a note or an agent.");
  const { project, task } = await targetOf(board, call.person, id);
  const agent = args.agent && (await agentFor(board.core, call.person, args.agent));
  const change = { action, agent, note: note ? { text: note, from: call.agent } : undefined };
  return call.commit(() => update(board, project.id, task?.position, call.person, change));
}

/** With a project or a task named, results are given too. A task sees only its own project. */
export async function listTasks(
  board: Board,
  written: string | undefined,
  { turn, person, room }: Call,
): Promise<ToolOutcome> {
  const own = (await board.records.ofTask(turn.conversation.id))?.project;
  const named = written ? await targetOf(board, person, written) : undefined;
  const one = own ?? named?.project;
  if (named && named.project.id !== one?.id) throw new Error(`A task sees only its own project, ${one?.name}.`);
  const projects = one ? [one] : await visibleProjects(board, person);
  const done = (named?.task ? [named.task] : (named?.project.tasks ?? [])).filter(({ result }) => result);
  const quoted = [
    ...done,
    ...projects.flatMap(({ tasks }) => tasks.filter(({ reason, addedBy }) => reason || addedBy)),
  ];
  for (const { context } of quoted) if (context.untrusted) turn.distrust(context.onlyFrom);
  const list = await listProjects(board, person, projects, !own);
  const results = done.map((task) => resultOf(task, Math.max(200, (room - list.length) / done.length - 300)));
  return {
    text: [tag("tasks", {}, list), ...results.map(({ label, text }) => tag("result", { label }, text))].join("\n"),
    enveloped: true,
  };
}
