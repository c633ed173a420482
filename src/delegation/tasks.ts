import type { Selectable } from "kysely";
import type { Person } from "../people/access.ts";
import type { Queue } from "../store/backend.ts";
import type { Tables } from "../store/tables.ts";
import { plain } from "../text/fence.ts";
import { count, cut, cutMiddle, small } from "../text/words.ts";
import { anchorOf } from "../turns/conversations.ts";
import type { Core } from "../turns/core.ts";
import type { Call } from "../turns/feature.ts";
import { needsPing, type Trail } from "../turns/input.ts";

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
}

export interface Progress {
  searched: string[];
  read: string[];
}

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
    const fields = { thread: place.id, agent, person: plan.person, trail: plan.trail, title, text };
    const row = { id, conversation: asking.id, state: "waiting" as const, starts: 0 };
    await store.db
      .insertInto("tasks")
      .values({ ...row, task: JSON.stringify(fields), at: clock() })
      .execute();
    if (threaded) await outbox.say(anchorOf(place.id), asking.id, { text: `🔎 Research: ${plain(title)}` });
    await outbox.say(`task/${id}`, place.id, { text: `**Task from ${agent}**\n${text}` });
    await this.#showProgress({ ...fields, ...row }, "Waiting to start…");
    await this.#queue.wake(id);
  }

  async get(id: string): Promise<Task | undefined> {
    const row = await this.#core.store.db.selectFrom("tasks").selectAll().where("id", "=", id).executeTakeFirst();
    return row && parsed(row);
  }

  /** Oldest first: of one conversation, or of all on this surface. */
  async unfinished(conversation?: string): Promise<Task[]> {
    const { store, surface } = this.#core;
    const rows = await store.db
      .selectFrom("tasks")
      .selectAll()
      .where("state", "in", ["waiting", "running"])
      .where("conversation", conversation ? "=" : "like", conversation ?? `${surface.name}:%`)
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
      await this.#update(id, { state: "running", starts: task.starts + 1 });
      return { ...task, state: "running", starts: task.starts + 1 };
    });
  }

  /** After a clean shutdown the start does not count. */
  release(task: Task): Promise<void> {
    return this.#whileOurs(task, () => this.#update(task.id, { starts: task.starts - 1 }));
  }

  progress(task: Task, progress: Progress): Promise<void> {
    return this.#whileOurs(task, () => this.#showProgress(task, "Researching…", progress));
  }

  /** Ends a task, once. The report goes to its thread and, unless `quietly`, back to the agent as a new turn. */
  finish(
    task: Task,
    ending: { status: string; report: string; progress?: Progress; quietly?: boolean },
  ): Promise<void> {
    const { outbox, inbox, signals, clock } = this.#core;
    const { id, title, person, agent, trail } = task;
    return this.#whileOurs(task, async () => {
      await this.#update(id, { state: "done" });
      await this.#showProgress({ ...task, state: "done" }, ending.status, ending.progress);
      await outbox.say(`report/${id}`, task.thread, { text: ending.report });
      await signals.emit("stop-task", id);
      await this.wake(task.conversation);
      if (ending.quietly) return;
      await inbox.add(`report/${id}`, task.conversation, {
        kind: "report",
        from: `the research worker on ${title}`,
        text: cutMiddle(ending.report, LONGEST_REPORT),
        person,
        agent,
        at: clock(),
        ping: !trail.askedBy?.length && needsPing(trail, clock()),
        trail: { ...trail, untrusted: true },
      });
    });
  }

  #showProgress(task: Task, status: string, { searched, read }: Progress = { searched: [], read: [] }): Promise<void> {
    const recent = [
      ...searched.slice(-3).map((query) => `searched ${query}`),
      ...read.slice(-3).map((url) => `read ${url}`),
    ];
    const made = searched.length === 1 ? "1 search" : `${searched.length} searches`;
    const lines = [
      `${status} ${made} made, ${count(read.length, "page")} read.`,
      ...recent.map((line) => small(plain(cut(line, 120)))),
    ];
    const buttons =
      task.state === "done" ? [] : [{ id: `${STOP_TASK}:${task.id}`, label: "Stop", tone: "no" as const }];
    return this.#core.outbox.say(`progress/${task.id}`, task.thread, { text: lines.join("\n"), buttons });
  }

  #whileOurs(task: Task, work: () => Promise<void>): Promise<void> {
    return this.#exclusively(async () => {
      const stored = await this.get(task.id);
      if (stored && stored.state !== "done" && stored.starts === task.starts) await work();
    });
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    const { store } = this.#core;
    return store.transaction(() => store.exclude("tasks").then(work));
  }

  async #update(id: string, change: Partial<Pick<Task, "state" | "starts">>): Promise<void> {
    await this.#core.store.db.updateTable("tasks").set(change).where("id", "=", id).execute();
  }
}

/** Of one conversation's unfinished tasks: those that run, and the oldest others for which there is room. */
function mayRun(tasks: Task[]): Task[] {
  return tasks.toSorted((a, b) => Number(a.state === "waiting") - Number(b.state === "waiting")).slice(0, AT_ONCE);
}

function parsed({ task, ...row }: Selectable<Tables["tasks"]>): Task {
  return { ...JSON.parse(task), ...row };
}
