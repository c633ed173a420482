// Finding and listing the projects that a person may see.
import { bundleOf, mayAnswer } from "../../core/cards.ts";
import { describeBalance } from "../../core/usage/accounts.ts";
import type { Speaker } from "../../lib/access.ts";
import { code, plain } from "../../lib/text/fence.ts";
import { brief, cut, nearest } from "../../lib/text/words.ts";
import type { Board } from "./board.ts";
import { isClosed, maySteer, type Project, type Task } from "./model.ts";
import { slugOf } from "./plan.ts";
import { phaseOf, stateOf } from "./posts.ts";

const LATEST_LISTED = 5;

export async function visibleProjects(board: Board, person: Speaker): Promise<Project[]> {
  const visible: Project[] = [];
  for (const project of await board.records.current(LATEST_LISTED))
    if (await maySee(board, person, project.conversation)) visible.push(project);
  return visible;
}

/** By its name or its title. Of several with one title, the newest. */
export async function projectNamed(board: Board, person: Speaker, written: string): Promise<Project> {
  const visible = await visibleProjects(board, person);
  const titled = visible.find(({ title }) => title === written.trim());
  const project = titled ?? (await board.records.named(slugOf(written, "")));
  if (project && (await maySee(board, person, project.conversation))) return project;
  const names = nearest(
    written,
    visible.map(({ name }) => name),
  );
  throw new Error(`There is no project ${cut(written, 80)}. Projects: ${names.slice(0, 10).join(", ") || "none"}.`);
}

/** A project by its name, a task by `id` or `project/id`, or else a project by its title. */
export async function targetOf(
  board: Board,
  person: Speaker,
  written: string,
): Promise<{ project: Project; task?: Task }> {
  const [id = "", within] = written.trim().split("/").reverse();
  const projects = within ? [await projectNamed(board, person, within)] : await visibleProjects(board, person);
  const named = within ? undefined : projects.find(({ name }) => name === id);
  if (named) return { project: named };
  const all = projects.flatMap((project) => project.tasks.flatMap((task) => (task.id === id ? { project, task } : [])));
  const open = all.filter(({ task }) => !isClosed(task));
  if (open.length > 1)
    throw new Error(
      `Several tasks have that id. Write one of: ${open.map(({ project }) => `${project.name}/${id}`).join(", ")}.`,
    );
  const found = open[0] ?? all[0];
  if (found) return found;
  const project = within ? undefined : await projectNamed(board, person, id).catch(() => undefined);
  if (project) return { project };
  const names = projects.flatMap(({ name, tasks }) => [name, ...tasks.map((task) => `${name}/${task.id}`)]);
  throw new Error(
    `There is no task or project ${cut(written, 80)}. Nearest: ${nearest(written, names).slice(0, 10).join(", ") || "none"}.`,
  );
}

/** What waits for the person comes first. A project that is over takes one line, unless it is the only one. */
export async function listProjects(
  board: Board,
  person: Speaker,
  projects: Project[],
  withCards = true,
): Promise<string> {
  const { asking } = await board.activity();
  const waits = [...(withCards ? await cardsFor(board, person) : []), ...(await heldUp(board, person, projects))];
  const lines = waits.length > 0 ? ["**Waiting for you**", ...waits] : [];
  for (const project of projects) {
    const { title, name, account, tasks } = project;
    const spent = describeBalance(await board.core.ledger.accounts.balanceOf(account));
    const done = tasks.filter(({ state }) => state === "done").length;
    lines.push(`**${plain(title)}** ${code(name)}${phaseOf(project)} · ${done} of ${tasks.length} done · ${spent}`);
    if (projects.length > 1 && tasks.every(isClosed)) continue;
    lines.push(...tasks.map((task) => `- ${code(task.id)} ${plain(task.title)} · ${stateOf(project, task, asking)}`));
  }
  return lines.join("\n") || "There are no projects yet. Ask an agent to plan one.";
}

async function cardsFor(board: Board, person: Speaker): Promise<string[]> {
  const { cards, outbox } = board.core;
  const lines: string[] = [];
  for (const card of await cards.openIn()) {
    if (!mayAnswer(card, person) || !(await maySee(board, person, card.conversation))) continue;
    const [post] = await outbox.rowsOf(bundleOf(card));
    const gist = brief(card.text.replace(/^\*\*Waiting for a go-ahead.*|[*`\\]/g, ""), 100);
    lines.push(`- A card${await placeOf(board, card.conversation, post?.message ?? undefined)}: ${plain(gist)}`);
  }
  return lines;
}

async function heldUp(board: Board, person: Speaker, projects: Project[]): Promise<string[]> {
  const lines: string[] = [];
  for (const project of projects.filter((each) => maySteer(each, person))) {
    if (project.shortAt || project.pausedBy)
      lines.push(`- ${plain(project.title)}${await placeOf(board, project.conversation)}${phaseOf(project)}`);
    for (const { id, title, state, reason = "", pausedBy, conversation } of project.tasks) {
      if (state !== "blocked" && !pausedBy) continue;
      const why = pausedBy ? "paused" : `blocked: ${plain(brief(reason, 200))}`;
      lines.push(
        `- ${code(`${project.name}/${id}`)} ${plain(title)}${await placeOf(board, conversation, undefined, false)} is ${why}`,
      );
    }
  }
  return lines;
}

async function placeOf({ core }: Board, id: string, message?: string, named = true): Promise<string> {
  const conversation = await core.conversations.get(id);
  const link = conversation && core.surface.linkTo?.(conversation, message);
  if (link) return ` in ${link}`;
  return named && conversation ? ` in ${plain(conversation.title ?? `#${conversation.host}`)}` : "";
}

/** The owner's own surfaces see the others' channels too, but nobody sees another person's direct messages. */
async function maySee({ core }: Board, person: Speaker, id: string): Promise<boolean> {
  const { conversations, surface } = core;
  const conversation = await conversations.get(id);
  if (!conversation || (conversation.person && conversation.person !== person.id)) return false;
  if (!conversations.isOurs(id)) return surface.ownerOnly === true;
  return conversation.person !== null || surface.canSee(person, conversation);
}
