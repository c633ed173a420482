// Checks the tasks that an agent has planned, and puts them on the board.
import { tierOfTool } from "../../config/tool-tiers.ts";
import type { Core } from "../../core/core.ts";
import type { RequestContext } from "../../core/inbox/input.ts";
import type { Scope } from "../../core/scope/scope.ts";
import { archivedReason } from "../../core/team/rules.ts";
import { reaches, type Speaker, type Tier } from "../../lib/access.ts";
import { explain } from "../../lib/problem.ts";
import { withDistrustOf } from "./briefing.ts";
import { dependenciesOf, type Project, TASK, type Task } from "./model.ts";
import { faultsIn, MOST_TASKS, type PlannedTask, slugOf } from "./plan.ts";
import { sayInPost, starterOf } from "./posts.ts";
import { blockIfOrphaned } from "./transitions.ts";

export function refusal(faults: string[]): Error {
  return new Error(`Refused, and nothing was started:\n${[...new Set(faults)].join("\n")}`);
}

/** Gives the tasks with their agents and models spelled as the bot does. Throws with all that is wrong. */
export async function checkTasks(
  core: Core,
  person: Speaker,
  tasks: PlannedTask[],
  known: string[] = [],
): Promise<PlannedTask[]> {
  if (known.length + tasks.length > MOST_TASKS) throw refusal(faultsIn(tasks, known));
  const faults: string[] = [];
  const noting = (work: Promise<string>, written: string): Promise<string> =>
    work.catch((error: unknown) => {
      faults.push(explain(error));
      return written;
    });
  const names = new Map<string, string>();
  for (const written of new Set(tasks.flatMap(({ agent, reviewer }) => (reviewer ? [agent, reviewer] : agent))))
    names.set(written, await noting(agentFor(core, person, written), written));
  const checked: PlannedTask[] = [];
  for (const { agent, reviewer, model, check, ...rest } of tasks) {
    const ref = model && model !== "default" ? await noting(modelFor(core, model), model) : undefined;
    checked.push({
      ...rest,
      agent: names.get(agent) ?? agent,
      reviewer: names.get(reviewer ?? ""),
      model: ref,
      check: check || undefined,
    });
  }
  if (checked.some(({ check }) => check)) faults.push(...whyNoCommands(core, person.tier, "A check"));
  faults.push(...faultsIn(checked, known));
  if (faults.length > 0) throw refusal(faults);
  return checked;
}

export async function agentFor(
  { team, surface, conversations }: Core<"chat" | "team">,
  person: Speaker,
  written: string,
): Promise<string> {
  const { name, archived } = await team.agent(written, person);
  if (archived) throw new Error(archivedReason(name));
  if (!(await surface.canSee(person, await conversations.home(name))))
    throw new Error(`${person.name} cannot see #${name}.`);
  return name;
}

async function modelFor({ tuner }: Core<"models">, written: string): Promise<string> {
  const { ref, level } = tuner.pick(await tuner.choices(), written.trim());
  if (level) throw new Error(`A task's model takes no level. Write ${ref}.`);
  return ref;
}

/** `what` begins the sentence. */
export function whyNoCommands({ shell, config }: Core<"workspace">, tier: Tier, what: string): string[] {
  if (!shell) return [`${what} needs a shell, and the config has shell: false.`];
  const needed = tierOfTool(shell.tool, config.toolTiers);
  return reaches(tier, needed) ? [] : [`${what} runs commands, which needs the ${needed} tier.`];
}

/** `context` is that of the turn that planned them. */
export async function addTasks(
  core: Core,
  project: Project,
  planned: PlannedTask[],
  context: RequestContext,
  addedBy?: string,
): Promise<void> {
  const asking = await core.conversations.get(project.conversation);
  if (!asking) throw new Error("The project's channel is not known here any more.");
  const added: Task[] = [];
  for (const { after = [], ...fields } of planned) {
    const key = `${project.name}-${slugOf(fields.id, "task")}-${crypto.randomUUID().slice(0, 8)}`;
    const scope: Scope = {
      ...(project.code && { workspace: key, repository: project.code.repository }),
      account: project.account,
      grants: { hosts: project.domains },
      unattended: true,
    };
    const post = await core.board.open(key, asking, {
      host: fields.agent,
      title: core.secrets.redact(fields.title),
      opener: TASK,
      scope,
    });
    const own = { conversation: post.id, position: project.tasks.length + added.length, after, addedBy };
    added.push({
      ...fields,
      ...own,
      state: "waiting",
      attempts: 0,
      heard: [],
      context: withDistrustOf(project.context, context),
    });
  }
  project.tasks.push(...added);
  for (const task of added) {
    for (const before of dependenciesOf(project, task)) task.context = withDistrustOf(task.context, before.context);
    await sayInPost(core, task, starterOf(project, task));
    await blockIfOrphaned(core, project, task);
  }
}
