import type { Core } from "../../core/core.ts";
import { type Input, newContext } from "../../core/inbox/input.ts";
import type { Outcome } from "../../core/records/turn.ts";
import { describeBalance } from "../../core/usage/accounts.ts";
import { inputFor, reportOf } from "./briefing.ts";
import { isAtRest, type Project, type Task, tagOf } from "./model.ts";
import { askForBudget, reportInstead, showStatus } from "./posts.ts";
import type { Records } from "./records.ts";
import { type Activity, hasEnded, nextUp } from "./schedule.ts";

/**
 * Every change to a project goes through here. It commits together with all that follows from it: the inputs that
 * start further work, the tags and the status message. What to start is worked out afresh from the store each time, so
 * an open task always has a turn, a job, a card, a timer or a dependency, whatever was dropped or cut off.
 */
export class Board {
  readonly core: Core;
  readonly records: Records;

  constructor(core: Core, records: Records) {
    this.core = core;
    this.records = records;
  }

  /** `ending` is the turn that ends in this transaction, and no longer counts as running. */
  change<T>(
    find: () => Promise<Project | undefined>,
    work: (project: Project) => Promise<T>,
    ending?: number,
  ): Promise<T> {
    return this.#locked(async () => {
      const project = await find();
      if (!project) throw new Error("That project is not known here any more.");
      const result = await work(project);
      await this.records.save(project, true);
      await this.#advance(ending);
      return result;
    });
  }

  changeProject<T>(id: number, work: (project: Project) => Promise<T>, ending?: number): Promise<T> {
    return this.change(() => this.records.get(id), work, ending);
  }

  changeTask<T>(conversation: string, work: (project: Project, task: Task) => Promise<T>, ending?: number): Promise<T> {
    const taskIn = ({ tasks }: Project): Task => tasks.find((task) => task.conversation === conversation) as Task;
    const find = async (): Promise<Project | undefined> => (await this.records.ofTask(conversation))?.project;
    return this.change(find, (project) => work(project, taskIn(project)), ending);
  }

  /** The turn that was to report on a project has ended. */
  reported(id: number, turn: number, { kind, answer, notice }: Outcome): Promise<void> {
    const isTold = answer || kind === "waiting" || kind === "stopped";
    const work = async (project: Project): Promise<void> =>
      isTold ? undefined : reportInstead(this.core, project, !notice || kind === "skipped");
    return this.changeProject(id, work, turn);
  }

  /** For what time brings, and for changes that a process of another surface has made. */
  tick(): Promise<void> {
    return this.#locked(() => this.#advance());
  }

  /** Asked in the order in which work passes through them, so that none slips between two. */
  async activity(ending?: number): Promise<Activity> {
    const { cards, jobs, inbox, turns } = this.core;
    const asking = (await cards.openIn()).map(({ conversation }) => conversation);
    const busy = [
      ...(await jobs.unfinished()).map(({ conversation }) => conversation),
      ...(await inbox.backlog()).keys(),
      ...(await turns.running()).flatMap(({ id, conversation }) => (id === ending ? [] : conversation)),
    ];
    return { asking: new Set(asking), busy: new Set(busy) };
  }

  #locked<T>(work: () => Promise<T>): Promise<T> {
    return this.core.store.exclusively("projects", work);
  }

  async #advance(ending?: number): Promise<void> {
    const { config, conversations } = this.core;
    const projects = await this.records.open(conversations.ours);
    const activity = await this.activity(ending);
    for (const project of projects) await this.#endWaits(project);
    const starting = nextUp(projects, activity, config.limits.tasksAtOnce);
    for (const project of projects) {
      for (const task of project.tasks) {
        if (starting.includes(task)) await this.#start(project, task, activity);
        else if (task.isUnsaved && isAtRest(task)) await this.#ask(project, task.conversation, "step", activity);
      }
      await this.#conclude(project, activity, ending);
      await this.#show(project, activity);
      await this.records.save(project, isOpen(project, activity));
    }
  }

  async #endWaits(project: Project): Promise<void> {
    const { ledger, clock } = this.core;
    let isShort = false;
    for (const task of project.tasks) {
      const { wait } = task;
      if (!wait) continue;
      if (!("budget" in wait)) {
        if (clock() >= wait.until) task.wait = undefined;
      } else if (await ledger.accounts.refusal(wait.budget)) isShort = true;
      else if (!(await ledger.refusal(wait.budget))) task.wait = undefined;
    }
    await askForBudget(this.core, project, isShort);
  }

  async #start(project: Project, task: Task, activity: Activity): Promise<void> {
    if (task.state === "waiting")
      task.state = project.code && (!task.isPrepared || task.isDirty) ? "preparing" : "working";
    const input = inputFor(task);
    task.hasBegun ||= input !== undefined;
    await this.#add(project, task.conversation, { kind: "step", text: "", context: task.context, ...input });
    activity.busy.add(task.conversation);
  }

  async #conclude(project: Project, activity: Activity, ending?: number): Promise<void> {
    const { conversations, ledger, clock } = this.core;
    const { code, tasks, conversation, agent, title } = project;
    const isOver = hasEnded(project);
    const isQuiet = !tasks.some((task) => activity.busy.has(task.conversation));
    if (!isOver) project.isReported = false;
    else if (isQuiet && !project.isReported && !project.pausedBy) {
      project.isReported = true;
      if (code) code.isCurrent = false;
      if (code?.tip && code.tip !== code.offered) code.due ??= "offer";
      const report = reportOf(project, describeBalance(await ledger.accounts.balanceOf(project.account)));
      const context = { ...report.context, ...newContext(`project/${crypto.randomUUID()}`, clock()) };
      await this.#add(project, conversation, {
        kind: "project",
        ...report,
        project: project.id,
        context,
        agent,
        ping: true,
      });
    }
    if (code?.due === "offer" && (await this.#isAnswering(project, ending))) return;
    const asking = code?.due && (await conversations.get(conversation));
    if (!asking) return;
    // In a conversation of its own, since a push may be slow and people's messages must not wait for it.
    const own = await conversations.subagent(`project-${project.id}`, asking, { host: agent, title });
    await this.#ask(project, own.id, "delivery", activity);
  }

  /** A push's card waits for the report, since a plain yes counts only under the card. */
  async #isAnswering({ id, conversation }: Project, ending?: number): Promise<boolean> {
    const { inbox, turns } = this.core;
    if ((await inbox.waiting(conversation)).some(({ project }) => project === id)) return true;
    return (await turns.running(conversation)).some((turn) => turn.id !== ending);
  }

  async #ask(project: Project, conversation: string, kind: "step" | "delivery", { busy }: Activity): Promise<void> {
    if (busy.has(conversation)) return;
    await this.#add(project, conversation, { kind, text: String(project.id), context: project.context });
    busy.add(conversation);
  }

  #add({ person, name }: Project, conversation: string, input: Omit<Input, "person" | "at">): Promise<void> {
    const { inbox, clock } = this.core;
    const from = `the project ${name}`;
    return inbox.add(`project/${crypto.randomUUID()}`, conversation, { ...input, person, from, at: clock() });
  }

  async #show(project: Project, activity: Activity): Promise<void> {
    for (const task of project.tasks) {
      const tag = tagOf(project, task);
      if (task.tag !== tag) await this.core.board.retag(task.conversation, tag);
      task.tag = tag;
    }
    await showStatus(this.core, project, activity);
  }
}

function isOpen(project: Project, { busy }: Activity): boolean {
  const { tasks, code, pausedBy, isReported } = project;
  if (code?.due || tasks.some(({ conversation }) => busy.has(conversation))) return true;
  return !pausedBy && !isReported;
}
