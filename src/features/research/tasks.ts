import type { Selectable } from "kysely";
import { anchorOf } from "../../core/chat/conversations.ts";
import type { Core } from "../../core/core.ts";
import type { Call } from "../../core/feature.ts";
import { needsPing, type Trail } from "../../core/inbox/input.ts";
import type { Button } from "../../core/outbox/outbox.ts";
import type { Person } from "../../lib/access.ts";
import { plain } from "../../lib/text/fence.ts";
import { cutMiddle } from "../../lib/text/words.ts";
import type { Queue } from "../../store/backend.ts";
import type { Tables } from "../../store/tables.ts";
import { describeProgress, noProgress, type Progress } from "./progress.ts";
import { reportKey } from "./reports.ts";

export interface Task {
  id: string;
  /** Where it was asked for, and where its task, progress and report are shown. */
  conversation: string;
  thread: string;
  agent: string;
  person: Person;
  trail: Trail;
  title: string;
  text: string;
  state: "waiting" | "running" | "done";
  /** Also the fence: only the run that raised it last may write. */
  starts: number;
  progress: Progress;
}

export interface TaskEnding {
  status: string;
  /** It is posted in the task's thread and, unless `quietly`, goes back to the agent as a new turn. */
  report: string;
  quietly?: boolean;
}

type Row = Selectable<Tables["tasks"]>;

export const STOP_TASK = "task";
const AT_ONCE = 3;
const LONGEST_REPORT = 40_000;

/** The record of research tasks, and what people see of them. */
export class Tasks {
  readonly #core: Core;
  readonly #queue: Queue;

  constructor(core: Core, queue: Queue) {
    this.#core = core;
    this.#queue = queue;
  }

  /** A thread cannot hold another, so a task from a thread or a direct message is shown in place. */
  async add({ turn, agent }: Call, title: string, text: string): Promise<void> {
    const { store, conversations, outbox, surface, clock } = this.#core;
    const { conversation: asking, plan } = turn;
    const id = crypto.randomUUID();
    const threaded = asking.kind === "home" && surface.edits;
    const place = threaded ? await conversations.thread(id, { host: asking.host, parent: asking.id, title }) : asking;
    const { person, trail } = plan;
    const asked = { id, conversation: asking.id, thread: place.id, agent, person, trail, title, text };
    const task: Task = { ...asked, state: "waiting", starts: 0, progress: noProgress() };
    await store.db
      .insertInto("tasks")
      .values({ ...rowOf(task), at: clock() })
      .execute();
    if (threaded) await outbox.say(anchorOf(place.id), asking.id, { text: `🔎 Research: ${plain(title)}` });
    await outbox.say(`task/${id}`, place.id, { text: `**Task from ${agent}**\n${text}` });
    await this.#show(task, "Waiting to start…");
    await this.#queue.wake(id);
  }

  async get(id: string): Promise<Task | undefined> {
    const row = await this.#core.store.db.selectFrom("tasks").selectAll().where("id", "=", id).executeTakeFirst();
    return row && parsed(row);
  }

  /** Oldest first: of one conversation, or of all on this surface. */
  async unfinished(conversation?: string): Promise<Task[]> {
    const { store, conversations } = this.#core;
    const rows = await store.db
      .selectFrom("tasks")
      .selectAll()
      .where("state", "in", ["waiting", "running"])
      .where("conversation", conversation ? "=" : "like", conversation ?? conversations.ours)
      .orderBy("at")
      .execute();
    return rows.map(parsed);
  }

  /** Wakes the tasks that may run now. */
  async wake(conversation?: string): Promise<void> {
    const byConversation = Map.groupBy(await this.unfinished(conversation), (task) => task.conversation);
    for (const tasks of byConversation.values()) for (const { id } of mayRun(tasks)) await this.#queue.wake(id);
  }

  /** Starts a task, or starts again one that was cut off. Gives undefined for one that is done or has to wait. */
  claim(id: string): Promise<Task | undefined> {
    return this.#exclusively(async () => {
      const task = await this.get(id);
      if (!task || !mayRun(await this.unfinished(task.conversation)).some((each) => each.id === id)) return undefined;
      const claimed: Task = { ...task, state: "running", starts: task.starts + 1 };
      await this.#save(claimed);
      return claimed;
    });
  }

  /** After a clean shutdown the start does not count. */
  release(task: Task): Promise<void> {
    return this.#whileOurs(task, (stored) => this.#save({ ...stored, starts: task.starts - 1 }));
  }

  progress(task: Task, progress: Progress): Promise<void> {
    return this.#whileOurs(task, async (stored) => {
      await this.#save({ ...stored, progress });
      await this.#show({ ...stored, progress }, "Researching…");
    });
  }

  /** For the run that has claimed the task. */
  finish(task: Task, ending: TaskEnding): Promise<void> {
    return this.#whileOurs(task, (stored) => this.#end(stored, ending));
  }

  /** Ends a task whether it waits or runs, and wherever it runs. */
  stop(id: string, by: string, { quietly = false } = {}): Promise<void> {
    const report = `The research was stopped by ${plain(by)} before it had a report.`;
    return this.#exclusively(async () => {
      const task = await this.get(id);
      if (task && task.state !== "done") await this.#end(task, { status: "Stopped.", report, quietly });
    });
  }

  async #end(task: Task, { status, report, quietly }: TaskEnding): Promise<void> {
    const { outbox, inbox, signals, clock } = this.#core;
    const { id, title, person, agent, trail } = task;
    const done: Task = { ...task, state: "done" };
    await this.#save(done);
    await this.#show(done, status);
    await outbox.say(reportKey(id), task.thread, { text: report });
    await signals.emit("stop-task", id);
    await this.wake(task.conversation);
    if (quietly) return;
    await inbox.add(reportKey(id), task.conversation, {
      kind: "report",
      from: `the research worker on ${title}`,
      text: cutMiddle(report, LONGEST_REPORT),
      person,
      agent,
      at: clock(),
      ping: !trail.askedBy?.length && needsPing(trail, clock()),
      trail: { ...trail, untrusted: true },
    });
  }

  #show({ id, thread, state, progress }: Task, status: string): Promise<void> {
    const buttons: Button[] = state === "done" ? [] : [{ id: `${STOP_TASK}:${id}`, label: "Stop", tone: "no" }];
    return this.#core.outbox.say(`progress/${id}`, thread, { text: describeProgress(status, progress), buttons });
  }

  #whileOurs(task: Task, work: (stored: Task) => Promise<void>): Promise<void> {
    return this.#exclusively(async () => {
      const stored = await this.get(task.id);
      if (stored && stored.state !== "done" && stored.starts === task.starts) await work(stored);
    });
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#core.store.exclusively("tasks", work);
  }

  async #save(task: Task): Promise<void> {
    await this.#core.store.db.updateTable("tasks").set(rowOf(task)).where("id", "=", task.id).execute();
  }
}

/** Of one conversation's unfinished tasks: those that run, and the oldest others for which there is room. */
function mayRun(tasks: Task[]): Task[] {
  return tasks.toSorted((a, b) => Number(a.state === "waiting") - Number(b.state === "waiting")).slice(0, AT_ONCE);
}

function rowOf({ id, conversation, state, starts, ...rest }: Task): Omit<Row, "at"> {
  return { id, conversation, state, starts, task: JSON.stringify(rest) };
}

function parsed({ task, at: _, ...row }: Row): Task {
  return { ...JSON.parse(task), ...row };
}
