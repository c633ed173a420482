import { once } from "node:events";
import { existsSync } from "node:fs";
import { readdir, readFile } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { locks, Worker } from "node:worker_threads";
import pLimit from "p-limit";
import { Workspace } from "../files/confined.ts";
import { realLocation } from "../paths.ts";
import { workerFile } from "../programs.ts";
import { WorkerPool } from "../worker-pool.ts";
import { type Change, changesIn, type Leftovers, type RestoreOptions } from "./change.ts";
import type { Write } from "./recorder.ts";
import type { Tracker } from "./tracker.ts";

/** Whose changes these are. */
export interface Author {
  /** Names the log that they go in. It has no dots or slashes. */
  log: string;
  /** It may destroy what is too large to keep. */
  approved: boolean;
}

/** Earlier versions of files, so that changes can be undone. The work is done in a thread that starts on first use. */
export class Versions {
  readonly dir: string;
  readonly #workDir: string;
  readonly #inTurn = pLimit(1);
  readonly #thread: WorkerPool<Worker>;
  /** The work under way that is no job's, each with its log. */
  readonly #working = new Map<Promise<unknown>, string>();

  constructor(dir: string, workDir: string) {
    this.dir = dir;
    this.#workDir = workDir;
    const options = { workerData: { dir, workDir }, env: {}, execArgv: [] };
    const start = (): Worker => new Worker(workerFile("versions", import.meta.url), options);
    this.#thread = new WorkerPool(start, { usersEach: Number.POSITIVE_INFINITY });
  }

  /**
   * For work that replaces or deletes one file or folder. Throws, with nothing done, if that could not be undone.
   * If a crash cuts the work off, `write` tells its outcome from a later edit.
   */
  async replacing<T>({ log, approved }: Author, path: string, work: () => Promise<T>, write?: Write): Promise<T> {
    const location = join(await realLocation(dirname(path)), basename(path));
    const begin = (id: string): Promise<void> => this.#ask("willDestroy", id, log, location, approved, write);
    // Two calls that overlapped would each log the other's change as their own.
    return locks.request(`versions ${location}`, () => this.#around(log, begin, work));
  }

  /** Writes a file that a person sent. A command that runs meanwhile is not taken to have made it. */
  async receive(path: string, content: Parameters<Workspace["write"]>[1]): Promise<void> {
    const workspace = new Workspace(this.#workDir);
    const write = (): Promise<void> => workspace.write(path, content);
    const location = existsSync(this.dir) && (await workspace.locate(path));
    return location ? this.replacing({ log: `received-${Date.now()}`, approved: true }, location, write) : write();
  }

  /** For a real program, which may change anything in the workspace. A job gives `isInTurn`, to be asked at its end. */
  watching<T>({ log }: Author, work: () => Promise<T>, isInTurn?: () => Promise<boolean>): Promise<T> {
    return this.#around(log, (id) => this.#ask("begin", { id, log, isJob: Boolean(isInTurn) }), work, isInTurn);
  }

  /** Copies the workspace ahead of the first real program, and accounts for those that a crash cut off. */
  catchUp(): Promise<void> {
    return this.#ask("catchUp");
  }

  /** Waits until the work under way in this process, other than jobs, has noted its changes in a log. */
  async noted(log: string): Promise<void> {
    await Promise.allSettled([...this.#working].flatMap(([work, its]) => (its === log ? work : [])));
  }

  /** For work that has ended. If it was cut off, its files are noted as they are now, and later edits are not its own. */
  async changesOf(log: string): Promise<Change[]> {
    if (!existsSync(this.dir)) return [];
    const [changes, open] = await Promise.all([this.changesSoFar(log), readdir(join(this.dir, "open"))]);
    const isOpen = open.some((name) => name.startsWith(`${log}.`)) || changes.some(({ after }) => after === undefined);
    return isOpen ? this.#ask("settle", log).then(() => this.changesSoFar(log)) : changes;
  }

  /** For work that may still be going on. */
  changesSoFar(log: string): Promise<Change[]> {
    return readFile(join(this.dir, "logs", log), "utf8").then(changesIn, () => []);
  }

  /** Takes back a log's changes, and destroys nothing. Running it again does only what is left to do. */
  restore(log: string, options: RestoreOptions): Promise<Leftovers> {
    return this.#ask("restore", log, options);
  }

  /** Deletes the versions that were replaced before a time. */
  async prune(before: number): Promise<void> {
    if (existsSync(this.dir)) await this.#ask("prune", before);
  }

  close(): Promise<void> {
    return this.#thread.close();
  }

  #around<T>(
    log: string,
    begin: (id: string) => Promise<void>,
    work: () => Promise<T>,
    isInTurn?: () => Promise<boolean>,
  ): Promise<T> {
    const id = crypto.randomUUID();
    // The thread remembers the work that is under way, so it is held until that has ended.
    const done = this.#thread.use(this.dir, () =>
      begin(id)
        .then(work)
        .finally(async () => this.#ask("end", id, await isInTurn?.().catch(() => false))),
    );
    if (!isInTurn) this.#working.set(done, log);
    return done.finally(() => this.#working.delete(done));
  }

  #ask<Name extends keyof Tracker>(
    method: Name,
    ...args: Parameters<Tracker[Name]>
  ): Promise<ReturnType<Tracker[Name]>> {
    return this.#inTurn(() =>
      this.#thread.use(this.dir, async ({ worker }) => {
        worker.postMessage({ method, args });
        const [{ result, error }] = await once(worker, "message");
        if (error) throw error;
        return result;
      }),
    );
  }
}
