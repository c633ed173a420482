import { fromKysely, type JobAttempt, type PgBoss } from "pg-boss";
import type { Log } from "../../lib/log.ts";
import { Loops } from "../../lib/loops.ts";
import { SECOND } from "../../lib/time.ts";
import type { Queue, Signals } from "../backend.ts";
import type { Store } from "../store.ts";

/** A job only points at our tables, so it may be tried for ever. One that expires is simply taken up again. */
export const QUEUE_SETTINGS = {
  // One job of each state for a key. Unlike `key_strict_fifo`, no failure blocks the key.
  policy: "stately",
  // The least that pg-boss allows.
  heartbeatSeconds: 10,
  expireInSeconds: 7 * 24 * 3600,
  retryLimit: 2 ** 31 - 1,
  deleteAfterSeconds: 3600,
};

const HEARTBEAT = 2 * SECOND;
/** Finds the jobs that pg-boss has taken from a dead process, of which no signal tells. */
const POLL = SECOND;
/** Small, so that a burst spreads over the processes. */
const BATCH = 8;

type Work = Parameters<Queue["serve"]>[0];

interface Held extends JobAttempt {
  lost: AbortController;
}

interface Parts {
  boss: PgBoss;
  store: Store;
  signals: Signals;
  log: Log;
}

/**
 * A queue in pg-boss. Its `work()` polls once for each job that may run at a time, and here hundreds do, so jobs are
 * fetched by one loop and kept alive by one heartbeat.
 */
export class BossQueue implements Queue {
  readonly #name: string;
  readonly #parts: Parts;
  /** The jobs that this process has taken, by key. */
  readonly #held = new Map<string, Held>();
  readonly #chores: Loops;
  readonly #timers: NodeJS.Timeout[] = [];
  #runs: Loops | undefined;
  #closing = false;

  constructor(name: string, parts: Parts) {
    this.#name = name;
    this.#parts = parts;
    this.#chores = new Loops(parts.log, (chore) => (chore === "fetch" ? this.#fetch() : this.#beat()));
  }

  wake(key: string): Promise<void> {
    const { store, log } = this.#parts;
    return store.beforeCommit(`${this.#name}/${key}`, async () => {
      if (await this.#send(key)) return;
      // The job that was waiting already may run, and find nothing, before this transaction commits.
      store.afterCommit(() => {
        this.#send(key).catch((error: unknown) => log.warn({ err: error, key }, "a wake-up was not repeated"));
      });
    });
  }

  async serve(work: Work): Promise<void> {
    const { signals, log } = this.#parts;
    this.#runs = new Loops(log, (key) => this.#run(key, work));
    signals.on("job", (queue) => queue === this.#name && this.#chores.wake("fetch"));
    this.#timers.push(
      setInterval(() => this.#chores.wake("fetch"), POLL),
      setInterval(() => this.#chores.wake("heartbeat"), HEARTBEAT),
    );
    this.#chores.wake("fetch");
  }

  async close(): Promise<void> {
    this.#closing = true;
    await this.#runs?.close();
    await this.leave();
  }

  /** Hands every job back, even one whose work has not ended, so that nobody has to wait for its heartbeat to lapse. */
  async leave(): Promise<void> {
    this.#closing = true;
    for (const timer of this.#timers) clearInterval(timer);
    await this.#chores.close();
    const jobs = [...this.#held.values()];
    this.#held.clear();
    for (const { lost } of jobs) lost.abort();
    if (jobs.length > 0) await this.#handBack(jobs);
  }

  /** Gives false when a job for the key is waiting already. */
  async #send(key: string): Promise<boolean> {
    const { boss, store, signals } = this.#parts;
    const id = await boss.send(this.#name, { key }, { singletonKey: key, db: fromKysely(store.db) });
    if (id) await signals.emit("job", this.#name);
    return id !== null;
  }

  async #fetch(): Promise<void> {
    if (this.#closing) return;
    const jobs = await this.#parts.boss.fetch<{ key: string }>(this.#name, { batchSize: BATCH });
    for (const { id, retryCount, data } of jobs) {
      this.#held.get(data.key)?.lost.abort();
      this.#held.set(data.key, { id, retryCount, lost: new AbortController() });
      this.#runs?.wake(data.key);
    }
    if (jobs.length > 0) this.#chores.wake("fetch");
  }

  /** If the work throws, the job stays here and `Loops` runs it again after a pause. */
  async #run(key: string, work: Work): Promise<void> {
    const job = this.#held.get(key);
    if (!job) return;
    await work(key, job.lost.signal);
    if (job.lost.signal.aborted) return;
    // Work that a shutdown has cut short also returns, so then the key gets another run elsewhere.
    this.#held.delete(key);
    try {
      await (this.#closing ? this.#handBack([job]) : this.#parts.boss.deleteJob(this.#name, job));
    } finally {
      this.#chores.wake("fetch");
    }
  }

  async #beat(): Promise<void> {
    const held = [...this.#held];
    if (held.length === 0) return;
    const jobs = held.map(([, job]) => job);
    const { settled } = await this.#parts.boss.touch(this.#name, jobs);
    const stillOurs = new Set(settled);
    for (const [key, job] of held) {
      if (stillOurs.has(job.id) || this.#held.get(key) !== job) continue;
      this.#held.delete(key);
      job.lost.abort();
    }
  }

  async #handBack(jobs: Held[]): Promise<void> {
    await this.#parts.boss.fail(this.#name, jobs);
    await this.#parts.signals.emit("job", this.#name);
  }
}
