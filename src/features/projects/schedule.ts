// Which tasks start next. Pure, so that it can be tested on any graph.
import { dependenciesOf, isAtRest, type Project, type Task } from "./model.ts";

/** By conversation. Read from turns, the inbox, jobs and cards each time, so that no dead run can keep a place. */
export interface Activity {
  /** Something runs there, or is about to. */
  busy: Set<string>;
  /** A card waits there. That takes no place among the tasks at work. */
  asking: Set<string>;
}

/** Those under way go on first, and then the waiting ones of the oldest project. */
export function nextUp(projects: Project[], { busy, asking }: Activity, atOnce: number): Task[] {
  const all = projects.flatMap(({ tasks }) => tasks);
  const free = atOnce - all.filter(({ conversation }) => busy.has(conversation)).length;
  const isIdle = ({ conversation }: Task): boolean => !busy.has(conversation) && !asking.has(conversation);
  const ready = projects.flatMap((project) => {
    const idle = project.tasks.filter((task) => isIdle(task) && mayRun(project, task));
    const mergers = project.tasks.filter(({ state }) => state === "merging");
    const merger =
      mergers.find((task) => task.merge || busy.has(task.conversation)) ?? mergers.find((task) => idle.includes(task));
    return idle.filter((task) => task.state !== "merging" || task === merger);
  });
  const { true: waiting = [], false: underWay = [] } = Object.groupBy(ready, ({ state }) => `${state === "waiting"}`);
  return [...underWay, ...waiting].slice(0, Math.max(0, free));
}

function mayRun(project: Project, task: Task): boolean {
  if (task.merge) return true;
  if (isAtRest(task) || task.wait || task.pausedBy || project.pausedBy) return false;
  if (task.state !== "waiting") return true;
  const isShort = project.tasks.some(({ wait }) => wait && "budget" in wait);
  return !isShort && dependenciesOf(project, task).every(({ state }) => state === "done");
}

/** Whether a task can only wait for a blocked one, or for one that does so itself. */
export function isStranded(project: Project, task: Task): boolean {
  const stranded = new Set(project.tasks.filter(({ state }) => state === "blocked").map(({ id }) => id));
  for (const id of stranded) for (const each of project.tasks) if (each.after.includes(id)) stranded.add(each.id);
  return task.state === "waiting" && stranded.has(task.id);
}

/** Whether nothing more can run until a person acts. */
export function hasEnded(project: Project): boolean {
  return project.tasks.every((task) => isAtRest(task) || isStranded(project, task));
}
