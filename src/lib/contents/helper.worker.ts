// A helper process. A thread reads the files, which leaves the main one free to watch what that costs.
import { readFile } from "node:fs/promises";
import { flushCompileCache } from "node:module";
import { isMainThread, parentPort, Worker } from "node:worker_threads";
import { explain } from "../problem.ts";
import type { Contents, Source } from "./formats/format.ts";
import { MOST_MEMORY } from "./limits.ts";
import type { Product } from "./products/product.ts";
import { PRODUCTS } from "./products/table.ts";
import { readHere } from "./read.ts";

/** A file to read, or with `make`, to make something of. */
export type Job = Source & { make?: keyof typeof PRODUCTS };

export type Result = Contents | Product | { kind: "failed"; reason: string };

/** `memory` is in bytes, and `work` in milliseconds of processor time for this job. The last one has the result. */
export interface Report {
  memory: number;
  work: number;
  result?: Result;
}

const WATCH_EVERY_MS = 10;

/** An exit would wait for the thread. */
function die(): void {
  process.kill(process.pid, "SIGKILL");
}

function watch(thread: Worker, job: Job): void {
  const began = process.cpuUsage();
  const report = (result?: Result): void => {
    const { user, system } = process.cpuUsage(began);
    const memory = process.memoryUsage.rss();
    const message: Report = { memory, work: (user + system) / 1000, result };
    // The bot may be too busy to act in time.
    process.send?.(message, (error: Error | null) => (error || memory > MOST_MEMORY) && die());
  };
  const watching = setInterval(report, WATCH_EVERY_MS);
  thread.once("message", (result: Result) => {
    clearInterval(watching);
    report(result);
  });
  thread.postMessage(job);
}

async function resultOf(job: Job): Promise<Result> {
  try {
    if (job.make) return await (await PRODUCTS[job.make]()).make(await readFile(job.path));
    return await readHere(job);
  } catch (error) {
    return { kind: "failed", reason: explain(error) };
  }
}

if (isMainThread) {
  const thread = new Worker(new URL(import.meta.url)).on("exit", die);
  process.on("disconnect", die).on("message", (job: Job) => watch(thread, job));
} else {
  parentPort?.on("message", async (job: Job) => {
    const result = await resultOf(job);
    // Node would write the cache at a clean exit, which a helper never has.
    flushCompileCache();
    parentPort?.postMessage(result);
  });
}
