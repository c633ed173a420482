// Files are read in helper processes. A thread would not do: its limits leave out buffers and WebAssembly, and only a
// process is sure to give its memory back.
import { type ChildProcess, fork } from "node:child_process";
import pLimit from "p-limit";
import { untilAborted } from "../async.ts";
import { compileCacheEnv, minimalEnv, workerFile } from "../programs.ts";
import { Standby } from "../standby.ts";
import { MINUTE, SECOND } from "../time.ts";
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
  helper: Helper;
  over: Promise<unknown>;
  end(outcome: Outcome): void;
}

/** The memory limit is the whole process's, and so are these. With two, a slow file keeps no other waiting. */
const atOnce = pLimit(2);
/** Oldest first. */
const running = new Set<Run>();
/** Empty while any helper runs, so that those have all the memory. */
const standby = new Standby<Helper>(1);

class Helper {
  readonly child: ChildProcess = fork(workerFile("helper", import.meta.url), {
    // V8 would otherwise let garbage grow to several times what is in use, and compile WebAssembly twice.
    execArgv: ["--liftoff-only", "--heap-growing-percent=30", "--max-semi-space-size=8"],
    // In any other zone, a chart would move a plain date to the day before or after.
    env: { ...minimalEnv(), ...compileCacheEnv(), TZ: "UTC" },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    // Ctrl+C reaches the whole process group, and must not pass for a crash.
    detached: true,
    windowsHide: true,
  });
  readonly gone = new Promise((resolve) => this.child.once("close", resolve));
  /** As last reported. */
  memory = 0;
  isUsed = false;

  dismiss(): Promise<unknown> {
    this.child.kill("SIGKILL");
    return this.gone;
  }
}

export function readInHelper(job: Job & { make: string }, reading: Reading): Promise<Product>;
export function readInHelper(job: Job, reading: Reading): Promise<Contents>;
export function readInHelper(job: Job, reading: Reading): Promise<Contents | Product> {
  const { signal, starting } = reading;
  const read = atOnce(async () => {
    signal?.throwIfAborted();
    await starting?.();
    for (let { scope } = reading; ; scope = undefined) {
      signal?.throwIfAborted();
      const outcome = await runIn(helperFor(scope), job, reading);
      if (outcome instanceof Error) throw outcome;
      if (outcome !== "again") return outcome;
      await Promise.all([...running].map(({ over }) => over));
    }
  });
  return signal ? untilAborted(read, signal) : read;
}

export function dismissHelpers(): void {
  standby.dismissAll();
}

function helperFor(scope?: string): Helper {
  const kept = scope === undefined ? undefined : standby.take(scope);
  standby.dismissAll();
  return kept?.child.connected ? kept : new Helper();
}

/** Resolves once the helper has gone, or is on standby. */
async function runIn(helper: Helper, job: Job, { signal, scope }: Reading): Promise<Outcome> {
  const ended = Promise.withResolvers<Outcome>();
  const run: Run = {
    helper,
    over: ended.promise.then((outcome) => release(helper, outcome, scope)),
    end(outcome) {
      running.delete(run);
      ended.resolve(outcome);
    },
  };
  running.add(run);
  const hear = (report: Report): void => heed(run, report);
  const fail = (cause: Error): void => run.end(new Error(`its reader could not run (${cause.message})`, { cause }));
  const crash = (): void => run.end(new Error("its reader crashed; send it again in another form"));
  const abort = (): void => run.end(new Error("its reading was stopped"));
  const late = setTimeout(() => run.end(overLimit(`${LONGEST_READ / MINUTE} minutes`)), LONGEST_READ);
  signal?.addEventListener("abort", abort);
  helper.child.on("message", hear).on("error", fail).on("close", crash);
  // A helper that could not be started has no channel.
  helper.child.send?.(job);

  await run.over;
  helper.child.off("message", hear).off("error", fail).off("close", crash);
  signal?.removeEventListener("abort", abort);
  clearTimeout(late);
  return ended.promise;
}

/** A file that failed may have left its reader in any state. */
async function release(helper: Helper, outcome: Outcome, scope?: string): Promise<void> {
  const isSound = outcome !== "again" && !(outcome instanceof Error) && helper.memory <= MOST_KEPT;
  helper.isUsed = true;
  if (isSound && scope !== undefined && running.size === 0) standby.keep(scope, helper);
  else await helper.dismiss();
}

function heed(run: Run, { memory, work, result }: Report): void {
  if (!running.has(run)) return;
  const room = memoryBeside(process.memoryUsage.rss());
  run.helper.memory = memory;
  if (result) run.end(result.kind === "failed" ? new Error(result.reason) : result);
  // What earlier files left behind does not count against this one.
  else if (memory > room) run.end(run.helper.isUsed ? "again" : overLimit(`${Math.round(room / MB)} MB of memory`));
  else if (work > MOST_WORK) run.end(overLimit(`${MOST_WORK / SECOND} seconds`));
  else {
    const all = [...running];
    // The oldest never gives way, so every file gets its turn.
    if (all.reduce((sum, { helper }) => sum + helper.memory, 0) > room) all.at(-1)?.end("again");
  }
}

function overLimit(limit: string): Error {
  return new Error(`reading it takes more than the limit of ${limit}; send a smaller one`);
}
