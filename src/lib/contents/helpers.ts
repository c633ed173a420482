// Each file is read by a process of its own. A thread would not do: its limits leave out buffers and WebAssembly, and
// only a process is sure to give its memory back.
import { fork } from "node:child_process";
import pLimit from "p-limit";
import { untilAborted } from "../async.ts";
import { minimalEnv, workerFile } from "../programs.ts";
import { MINUTE, SECOND } from "../time.ts";
import type { Contents } from "./formats/format.ts";
import type { Job, Report } from "./helper.worker.ts";
import { LONGEST_READ, MB, MOST_WORK, memoryBeside } from "./limits.ts";
import type { Product } from "./products/product.ts";

export interface Reading {
  signal?: AbortSignal;
  /** Awaited when the file's turn has come, before its helper starts. */
  starting?(): Promise<void>;
}

interface Helper {
  memory: number;
  gone: Promise<unknown>;
  end(outcome: Outcome): void;
}

type Outcome = Contents | Product | Error | "crowded out";

/** The memory limit is the whole process's, and so are these. With two, a slow file keeps no other waiting. */
const atOnce = pLimit(2);
/** Oldest first. */
const running = new Set<Helper>();

export function readInHelper(source: Job & { make: string }, reading: Reading): Promise<Product>;
export function readInHelper(source: Job, reading: Reading): Promise<Contents>;
export function readInHelper(source: Job, { signal, starting }: Reading): Promise<Contents | Product> {
  const read = atOnce(async () => {
    signal?.throwIfAborted();
    await starting?.();
    for (;;) {
      signal?.throwIfAborted();
      const outcome = await runHelper(source, signal);
      if (outcome instanceof Error) throw outcome;
      if (outcome !== "crowded out") return outcome;
      await Promise.all([...running].map(({ gone }) => gone));
    }
  });
  return signal ? untilAborted(read, signal) : read;
}

/** Resolves once the helper has gone. */
async function runHelper(source: Job, signal?: AbortSignal): Promise<Outcome> {
  const child = fork(workerFile("helper", import.meta.url), [JSON.stringify(source)], {
    // V8 would otherwise let garbage grow to several times what is in use, and compile WebAssembly twice.
    execArgv: ["--liftoff-only", "--heap-growing-percent=30", "--max-semi-space-size=8"],
    // In any other zone, a chart would move a plain date to the day before or after.
    env: { ...minimalEnv(), TZ: "UTC" },
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    // Ctrl+C reaches the whole process group, and must not pass for a crash.
    detached: true,
    windowsHide: true,
  });
  let outcome: Outcome | undefined;
  const helper: Helper = {
    memory: 0,
    gone: new Promise((resolve) => child.once("close", resolve)),
    end(reason) {
      outcome ??= reason;
      running.delete(helper);
      child.kill("SIGKILL");
    },
  };
  running.add(helper);
  child.on("error", (cause) => helper.end(new Error(`its reader could not run (${cause.message})`, { cause })));
  child.on("message", (report: Report) => heed(helper, report));
  const late = setTimeout(() => helper.end(overLimit(`${LONGEST_READ / MINUTE} minutes`)), LONGEST_READ);
  const abort = (): void => helper.end(new Error("its reading was stopped"));
  signal?.addEventListener("abort", abort);

  await helper.gone;
  running.delete(helper);
  clearTimeout(late);
  signal?.removeEventListener("abort", abort);
  return outcome ?? new Error("its reader crashed; send it again in another form");
}

function heed(helper: Helper, report: Report): void {
  if (!running.has(helper)) return;
  const room = memoryBeside(process.memoryUsage.rss());
  if (report.kind === "failed") helper.end(new Error(report.reason));
  else if (report.kind !== "usage") helper.end(report);
  else if (report.memory > room) helper.end(overLimit(`${Math.round(room / MB)} MB of memory`));
  else if (report.work > MOST_WORK) helper.end(overLimit(`${MOST_WORK / SECOND} seconds`));
  else {
    helper.memory = report.memory;
    const all = [...running];
    // The oldest never gives way, so every file gets its turn.
    if (all.reduce((sum, { memory }) => sum + memory, 0) > room) all.at(-1)?.end("crowded out");
  }
}

function overLimit(limit: string): Error {
  return new Error(`reading it takes more than the limit of ${limit}; send a smaller one`);
}
