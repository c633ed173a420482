// Files are read in helper processes. A thread would not do: its limits leave out buffers and WebAssembly, and only a
// process is sure to give its memory back.
import { type ChildProcess, fork } from "node:child_process";
import pLimit from "p-limit";
import { untilAborted } from "../async.ts";
import { compileCacheEnv, minimalEnv, workerFile } from "../programs.ts";
import { MINUTE, SECOND } from "../time.ts";
import { type Lease, WorkerPool } from "../worker-pool.ts";
import type { Contents } from "./formats/format.ts";
import type { Job, Report } from "./helper.worker.ts";
import { LONGEST_READ, MB, MOST_KEPT, MOST_WORK, memoryBeside } from "./limits.ts";
import type { Product } from "./products/product.ts";

export interface Reading {
  signal?: AbortSignal;
  /** Files of one scope, such as a conversation, may share a helper. Without it, a file has one to itself. */
  scope?: string;
  /** Awaited when the file's turn has come, before its helper has it. */
  starting?(): Promise<void>;
}

/** "again": the file deserves another try, in a new helper that has the memory to itself. */
type Outcome = Contents | Product | Error | "again";

interface Run {
  helper: Lease<ChildProcess>;
  /** As last reported. */
  memory: number;
  over: Promise<unknown>;
  end(outcome: Outcome): void;
}

/** The memory limit is the whole process's, and so are these. With two, a slow file keeps no other waiting. */
const atOnce = pLimit(2);
/** Oldest first. */
const running = new Set<Run>();
const helpers = new WorkerPool(() =>
  fork(workerFile("helper", import.meta.url), {
    // V8 would otherwise let garbage grow to several times what is in use, and compile WebAssembly twice.
    execArgv: ["--liftoff-only", "--heap-growing-percent=30", "--max-semi-space-size=8"],
    // In any other zone, a chart would move a plain date to the day before or after.
    env: { ...minimalEnv(), ...compileCacheEnv(), TZ: "UTC" },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    // Ctrl+C reaches the whole process group, and must not pass for a crash.
    detached: true,
    windowsHide: true,
  }),
);

export function readInHelper(job: Job & { make: string }, reading: Reading): Promise<Product>;
export function readInHelper(job: Job, reading: Reading): Promise<Contents>;
export function readInHelper(job: Job, reading: Reading): Promise<Contents | Product> {
  const { signal, starting } = reading;
  const read = atOnce(async () => {
    signal?.throwIfAborted();
    await starting?.();
    for (let { scope } = reading; ; scope = undefined) {
      const outcome = await helpers.use(scope, (helper) => runIn(helper, job, signal), signal);
      if (outcome instanceof Error) throw outcome;
      if (outcome !== "again") return outcome;
      await Promise.all([...running].map(({ over }) => over));
    }
  });
  return signal ? untilAborted(read, signal) : read;
}

export function dismissHelpers(): Promise<void> {
  return helpers.endIdle();
}

async function runIn(helper: Lease<ChildProcess>, job: Job, signal?: AbortSignal): Promise<Outcome> {
  const { promise: over, resolve } = Promise.withResolvers<Outcome>();
  const run: Run = {
    ...{ helper, over, memory: 0 },
    end(outcome) {
      running.delete(run);
      // A file that failed may have left its reader in any state.
      helper.isSpent ||= outcome === "again" || outcome instanceof Error || run.memory > MOST_KEPT;
      resolve(outcome);
    },
  };
  running.add(run);
  const hear = (report: Report): void => heed(run, report);
  const fail = (cause: Error): void => run.end(new Error(`its reader could not run (${cause.message})`, { cause }));
  const crash = (): void => run.end(new Error("its reader crashed; send it again in another form"));
  const abort = (): void => run.end(new Error("its reading was stopped"));
  const late = setTimeout(() => run.end(overLimit(`${LONGEST_READ / MINUTE} minutes`)), LONGEST_READ);
  signal?.addEventListener("abort", abort);
  // A helper that could not be started has no channel.
  helper.worker.on("message", hear).on("error", fail).on("close", crash).send?.(job);

  await over;
  helper.worker.off("message", hear).off("error", fail).off("close", crash);
  signal?.removeEventListener("abort", abort);
  clearTimeout(late);
  return over;
}

function heed(run: Run, { memory, work, result }: Report): void {
  if (!running.has(run)) return;
  // Those that run are to have all the memory.
  void helpers.endIdle();
  const room = memoryBeside(process.memoryUsage.rss());
  run.memory = memory;
  if (result) run.end(result.kind === "failed" ? new Error(result.reason) : result);
  // What earlier files left behind does not count against this one.
  else if (memory > room) run.end(run.helper.uses > 1 ? "again" : overLimit(`${Math.round(room / MB)} MB of memory`));
  else if (work > MOST_WORK) run.end(overLimit(`${MOST_WORK / SECOND} seconds`));
  // The oldest never gives way, so every file gets its turn.
  else if (running.values().reduce((sum, each) => sum + each.memory, 0) > room) [...running].at(-1)?.end("again");
}

function overLimit(limit: string): Error {
  return new Error(`reading it takes more than the limit of ${limit}; send a smaller one`);
}
