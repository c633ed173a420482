import { setTimeout as sleep } from "node:timers/promises";
import type { Selectable } from "kysely";
import type { Log } from "../../lib/log.ts";
import { explain } from "../../lib/problem.ts";
import { type Clock, SECOND } from "../../lib/time.ts";
import type { Timers } from "../../lib/timers.ts";
import type { Queue, Signals } from "../../store/backend.ts";
import type { Store } from "../../store/store.ts";
import type { Tables } from "../../store/tables.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Job, JobEnding, JobKind } from "./job.ts";
import { LeaseLost, Supervisor } from "./supervisor.ts";

interface Parts {
  log: Log;
  clock: Clock;
  timers: Timers;
  store: Store;
  signals: Signals;
  conversations: Conversations;
}

type Row = Selectable<Tables["tasks"]>;

const POLL = 25;
const ENDED_ELSEWHERE = new Error("The job has ended.");

/** The record of background jobs, and their running: any process may take one, and each ends exactly once. */
export class Jobs {
  readonly #parts: Parts;
  readonly #supervisor: Supervisor;
  readonly #kinds = new Map<string, JobKind>();

  constructor(parts: Parts, queue: Queue) {
    this.#parts = parts;
    this.#supervisor = new Supervisor(queue, parts.timers);
  }

  define(kind: JobKind): void {
    this.#kinds.set(kind.name, kind);
  }

  async add<Own extends Job>(fields: Omit<Own, "state" | "starts" | "at">): Promise<Own> {
    const { store, clock } = this.#parts;
    const job = { ...fields, state: "waiting", starts: 0, at: clock() } as Own;
    await store.db.insertInto("tasks").values(rowOf(job)).execute();
    await this.#supervisor.queue.wake(job.id);
    return job;
  }

  async get(id: string): Promise<Job | undefined> {
    const row = await this.#parts.store.db.selectFrom("tasks").selectAll().where("id", "=", id).executeTakeFirst();
    return row && parsed(row);
  }

  /** Oldest first: of one conversation, or of all on this surface. */
  unfinished(conversation?: string): Promise<Job[]> {
    return conversation
      ? this.#unfinished("=", conversation)
      : this.#unfinished("like", this.#parts.conversations.ours);
  }

  unfinishedOnAnySurface(): Promise<Job[]> {
    return this.#unfinished("like", "%");
  }

  /** Acts on a stop from a process whose signals do not reach this one. */
  async sweep(): Promise<void> {
    await this.#abortEnded();
    for (const { id, state } of this.#mayRun(await this.unfinished())) {
      if (state === "waiting") await this.#supervisor.queue.wake(id);
    }
  }

  async #unfinished(operator: "=" | "like", conversation: string): Promise<Job[]> {
    const { store } = this.#parts;
    const rows = await store.db
      .selectFrom("tasks")
      .selectAll()
      .where("state", "in", ["waiting", "running"])
      .where("conversation", operator, conversation)
      .orderBy("at")
      .execute();
    return rows.map(parsed).filter(({ kind }) => this.#kinds.has(kind));
  }

  /** For the run that has the job. `also` shares the transaction. Neither happens once the job has ended or moved. */
  update<Own extends Job>(job: Own, change: Partial<Own>, also?: (changed: Own) => Promise<void>): Promise<void> {
    return this.#fenced(job, async (stored) => {
      const changed = { ...stored, ...change } as Own;
      await this.#save(changed);
      await also?.(changed);
    });
  }

  /** Ends a job whether it waits or runs, and wherever it runs. */
  stop(id: string, by: string, { quietly = false } = {}): Promise<void> {
    return this.#exclusively(async () => {
      const job = await this.get(id);
      if (job && job.state !== "done") await this.#end(job, { kind: "stopped", by, quietly });
    });
  }

  /** Waits, for a time, until a job that was stopped no longer runs. Another process's is given a moment. */
  async letGo(id: string, patienceMs: number): Promise<void> {
    const runsHere = (): boolean => this.#supervisor.running.includes(id);
    if (!runsHere() && this.#parts.store.dialect === "postgres") await sleep(SECOND);
    for (let waited = 0; waited < patienceMs && runsHere(); waited += POLL) await sleep(POLL);
  }

  /** Takes jobs in this process. */
  async serve(): Promise<void> {
    const { signals, log } = this.#parts;
    signals.on("stop-task", (id) => this.#supervisor.abort(id, ENDED_ELSEWHERE));
    signals.on("missed", () =>
      this.#abortEnded().catch((error: unknown) => log.warn({ err: error }, "a stop was not read")),
    );
    await this.#supervisor.queue.serve((id, lost) => this.#supervisor.run(id, lost, (signal) => this.#run(id, signal)));
    await this.#wake();
  }

  close(): Promise<void> {
    return this.#supervisor.close(0);
  }

  async #run(id: string, signal: AbortSignal): Promise<void> {
    const job = await this.#claim(id);
    const kind = job && this.#kinds.get(job.kind);
    if (!job || !kind) return;
    const ending: JobEnding =
      job.starts > kind.mostCrashes
        ? { kind: "crashed" }
        : await kind.run(job, signal).then(
            (report) => ({ kind: "done", report }),
            (error: unknown) => ({ kind: "failed", reason: explain(error) }),
          );
    if (!signal.aborted) await this.#fenced(job, (stored) => this.#end(stored, ending));
    else if (!kind.once && !(signal.reason instanceof LeaseLost)) await this.update(job, { starts: job.starts - 1 });
  }

  /** Starts a job, or starts again one that was cut off. Gives undefined for one that is done or has to wait. */
  #claim(id: string): Promise<Job | undefined> {
    return this.#exclusively(async () => {
      const job = await this.get(id);
      if (!job || !this.#mayRun(await this.unfinished(job.conversation)).some((each) => each.id === id))
        return undefined;
      const claimed: Job = { ...job, state: "running", starts: job.starts + 1 };
      await this.#save(claimed);
      return claimed;
    });
  }

  async #end(job: Job, ending: JobEnding): Promise<void> {
    const done: Job = { ...job, state: "done" };
    await this.#save(done);
    await this.#kinds.get(job.kind)?.ended(done, ending);
    await this.#parts.signals.emit("stop-task", job.id);
    await this.#wake(job.conversation);
  }

  async #abortEnded(): Promise<void> {
    for (const id of this.#supervisor.running) {
      if ((await this.get(id))?.state === "done") this.#supervisor.abort(id, ENDED_ELSEWHERE);
    }
  }

  async #wake(conversation?: string): Promise<void> {
    if (conversation && !this.#parts.conversations.isOurs(conversation)) return;
    for (const { id } of this.#mayRun(await this.unfinished(conversation))) await this.#supervisor.queue.wake(id);
  }

  /** Those that run, and the oldest others for which their conversation has room. */
  #mayRun(jobs: Job[]): Job[] {
    const runningFirst = jobs.toSorted((a, b) => Number(a.state === "waiting") - Number(b.state === "waiting"));
    const lanes = Map.groupBy(runningFirst, ({ kind, conversation }) => `${kind} ${conversation}`);
    return [...lanes.values()].flatMap((lane) => lane.slice(0, this.#kinds.get(lane[0]?.kind ?? "")?.atOnce));
  }

  #fenced(job: Job, work: (stored: Job) => Promise<void>): Promise<void> {
    return this.#exclusively(async () => {
      const stored = await this.get(job.id);
      if (stored && stored.state !== "done" && stored.starts === job.starts) await work(stored);
    });
  }

  #exclusively<T>(work: () => Promise<T>): Promise<T> {
    return this.#parts.store.exclusively("tasks", work);
  }

  async #save(job: Job): Promise<void> {
    await this.#parts.store.db.updateTable("tasks").set(rowOf(job)).where("id", "=", job.id).execute();
  }
}

function rowOf({ id, kind, conversation, state, starts, at, ...rest }: Job): Row {
  return { id, kind, conversation, state, starts, at, task: JSON.stringify(rest) };
}

function parsed({ task, ...row }: Row): Job {
  return { ...JSON.parse(task), ...row };
}
