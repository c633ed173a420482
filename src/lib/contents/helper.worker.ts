// A helper process. A thread reads the file, which leaves the main one free to watch what that costs.
import { readFile } from "node:fs/promises";
import { isMainThread, parentPort, Worker, workerData } from "node:worker_threads";
import { explain } from "../problem.ts";
import type { Contents, Source } from "./formats/format.ts";
import { formatOf } from "./formats/table.ts";
import { MOST_MEMORY } from "./limits.ts";
import { PRODUCTS, type Product } from "./products/product.ts";

/** A file to read, or with `make`, to make something of. */
export type Job = Source & { make?: keyof typeof PRODUCTS };

/** `memory` is in bytes, and `work` in milliseconds of processor time. */
export type Report =
  Contents | Product | { kind: "failed"; reason: string } | { kind: "usage"; memory: number; work: number };

const WATCH_EVERY_MS = 10;

function watch(source: Job): void {
  // An exit would wait for the thread.
  const die = (): boolean => process.kill(process.pid, "SIGKILL");
  const report = (message: Report, isLast = false): void => {
    process.send?.(message, (error: Error | null) => (error || isLast) && die());
  };
  process.on("disconnect", die);
  new Worker(new URL(import.meta.url), { workerData: source }).on("message", report).on("exit", die);
  setInterval(() => {
    const { user, system } = process.cpuUsage();
    const memory = process.memoryUsage.rss();
    // The bot may be too busy to act in time.
    report({ kind: "usage", memory, work: (user + system) / 1000 }, memory > MOST_MEMORY);
  }, WATCH_EVERY_MS);
}

async function read(source: Job): Promise<Report> {
  try {
    if (source.make) return await (await PRODUCTS[source.make]()).make(await readFile(source.path));
    const format = await (await formatOf(source)).load();
    return await format.read(source);
  } catch (error) {
    return { kind: "failed", reason: explain(error) };
  }
}

if (isMainThread) watch(JSON.parse(process.argv[2] ?? ""));
else {
  // Listening keeps the thread, and so the process, alive until the bot has the whole report.
  parentPort?.on("message", () => {}).postMessage(await read(workerData));
}
