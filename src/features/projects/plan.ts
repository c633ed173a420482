// What an agent asks for when it plans, and the rules that a plan must keep.
import { z } from "zod";
import { isHost } from "../../lib/hosts.ts";
import { oneLine } from "../../lib/text/words.ts";

export const MOST_TASKS = 50;

const title = z.string().trim().min(1).max(100).transform(oneLine);
/** A refinement is checked, and not declared to the model. */
const text = (limit: number) =>
  z
    .string()
    .trim()
    .refine((written) => written.length > 0 && written.length <= limit, `write 1 to ${limit} characters.`);

const plannedTask = z.object({
  id: z
    .string()
    .trim()
    .refine((id) => /^[\p{L}\p{N}_.-]{1,40}$/u.test(id), "use up to 40 letters, digits, - . and _."),
  title,
  instructions: text(20_000),
  agent: z.string(),
  after: z.array(z.string().trim()).optional(),
  reviewer: z.string().optional(),
  check: z
    .string()
    .trim()
    .refine((check) => check.length <= 4000, "write at most 4000 characters.")
    .optional(),
  model: z.string().optional(),
});

export const plannedTasks = z.array(plannedTask);

export const projectPlan = z.object({
  title,
  goal: text(8000),
  tasks: plannedTasks,
  budget_usd: z
    .number()
    .refine((usd) => usd > 0, "the budget must be above zero.")
    .optional(),
  repository: z.string().optional(),
  domains: z
    .array(z.string().refine(isHost, "not a host. Write it like pypi.org, with no https:// or path."))
    .optional(),
});

export type PlannedTask = z.output<typeof plannedTask>;
export type ProjectPlan = z.output<typeof projectPlan>;

type Node = Pick<PlannedTask, "id" | "agent" | "after" | "reviewer">;

/** All that is wrong with tasks that are to join the `known` ones, which cannot depend on them. */
export function faultsIn(tasks: Node[], known: string[] = []): string[] {
  if (tasks.length === 0) return ["Give at least one task."];
  const total = known.length + tasks.length;
  if (total > MOST_TASKS) return [`A project has at most ${MOST_TASKS} tasks, and this would have ${total}.`];
  const ids = [...known, ...tasks.map(({ id }) => id)];
  const faults = tasks.flatMap(({ id, agent, after = [], reviewer }, index) => [
    ...(ids.indexOf(id) < known.length + index ? [`The id ${id} is used twice.`] : []),
    ...(reviewer === agent ? [`${agent} cannot review its own task ${id}. Name another reviewer.`] : []),
    ...after.flatMap((each) => (ids.includes(each) ? [] : `Task ${id} comes after ${each}, which is no task's id.`)),
  ]);
  const cycle = cycleIn(tasks);
  return cycle ? [...faults, `These tasks wait for each other in a cycle: ${cycle.join(" → ")}.`] : faults;
}

function cycleIn(tasks: Node[]): string[] | undefined {
  const unvisited = new Map(tasks.map(({ id, after = [] }) => [id, after]));
  function visit(id: string, path: string[]): string[] | undefined {
    if (path.includes(id)) return [...path.slice(path.indexOf(id)), id];
    const after = unvisited.get(id) ?? [];
    unvisited.delete(id);
    return firstAmong(after, [...path, id]);
  }
  const firstAmong = (ids: string[], path: string[]): string[] | undefined =>
    ids
      .values()
      .map((id) => visit(id, path))
      .find(Boolean);
  return firstAmong([...unvisited.keys()], []);
}

/** Safe in a path and in a branch's name. */
export function slugOf(words: string, otherwise: string): string {
  const letters = words
    .normalize("NFKD")
    .replace(/[\p{M}'’]/gu, "")
    .toLowerCase();
  return (
    letters
      .replace(/[^a-z\d]+/g, "-")
      .slice(0, 40)
      .replace(/^-|-$/g, "") || otherwise
  );
}
