import { setTimeout as sleep } from "node:timers/promises";
import type { Selectable } from "kysely";
import { explain } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import type { Queue } from "../../store/backend.ts";
import type { Basics } from "../../store/basics.ts";
import type { Tables } from "../../store/tables.ts";
import type { Conversations } from "../chat/conversations.ts";
import type { Job, JobEnding, JobKind } from "./job.ts";
import { Supervisor } from "./supervisor.ts";

interface Parts extends Pick<Basics, "log" | "clock" | "timers" | "store" | "signals"> {
  conversations: Conversations;
}

type Row = Selectable<Tables["jobs"]>;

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
    await store.db.insertInto("jobs").values(rowOf(job)).execute();
    await this.#supervisor.queue.wake(job.id);
    return job;
  }

  async get(id: string): Promise<Job | undefined> {
    const row = await this.#parts.store.db.selectFrom("jobs").selectAll().where("id", "=", id).executeTakeFirst();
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
      .selectFrom("jobs")
      .selectAll()
      .where("state", "in", ["waiting", "running"])
      .where("conversation", operator, conversation)
      .orderBy("at")
      .execute();
    return rows.map(parsed).filter(({ kind }) => this.#kinds.has(kind));
  }

  /** Gives the job as it is then, or nothing once it has ended. */
  update<Own extends Job>(id: string, change: (job: Own) => Partial<Own>): Promise<Own | undefined> {
    return this.#unlessDone(id, async (job) => {
      const changed = { ...(job as Own), ...change(job as Own) };
      await this.#save(changed);
      return changed;
    });
  }

  /** Ends a job whether it waits or runs, and wherever it runs. */
  async end(id: string, ending: JobEnding): Promise<void> {
    await this.#unlessDone(id, (job) => this.#end(job, ending));
  }

  stop(id: string, by: string, { quietly = false } = {}): Promise<void> {
    return this.end(id, { kind: "stopped", by, quietly });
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
    signals.on("stop-job", (id) => this.#supervisor.abort(id, ENDED_ELSEWHERE));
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
    const { run } = (job && this.#kinds.get(job.kind)) ?? {};
    if (!job || !run) return;
    const ending: JobEnding =
      job.starts > 1
        ? { kind: "crashed", reason: "The bot stopped while it ran, which ended it." }
        : await run(job, signal).then(
            (report) => ({ kind: "done", report }),
            (error: unknown) => ({ kind: "failed", reason: explain(error) }),
          );
    if (signal.aborted) return;
    await this.#unlessDone(id, async (stored) => stored.starts === job.starts && this.#end(stored, ending));
  }

  /** Starts a job, or starts again one that was cut off. Gives undefined for one that is done or has to wait. */
  #claim(id: string): Promise<Job | undefined> {
    return this.#unlessDone(id, async (job) => {
      if (!this.#mayRun(await this.unfinished(job.conversation)).some((each) => each.id === id)) return undefined;
      const claimed: Job = { ...job, state: "running", starts: job.starts + 1 };
      await this.#save(claimed);
      await this.#kinds.get(job.kind)?.begin?.(claimed);
      return claimed;
    });
  }

  async #end(job: Job, ending: JobEnding): Promise<void> {
    const done: Job = { ...job, state: "done" };
    await this.#save(done);
    await this.#kinds.get(job.kind)?.ended(done, ending);
    await this.#parts.signals.emit("stop-job", job.id);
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

  #unlessDone<T>(id: string, work: (job: Job) => Promise<T>): Promise<T | undefined> {
    return this.#parts.store.exclusively("jobs", async () => {
      const job = await this.get(id);
      return job && job.state !== "done" ? work(job) : undefined;
    });
  }

  async #save(job: Job): Promise<void> {
    await this.#parts.store.db.updateTable("jobs").set(rowOf(job)).where("id", "=", job.id).execute();
  }
}

function rowOf({ id, kind, conversation, state, starts, at, ...rest }: Job): Row {
  return { id, kind, conversation, state, starts, at, job: JSON.stringify(rest) };
}

function parsed({ job, ...row }: Row): Job {
  return { ...JSON.parse(job), ...row };
}
