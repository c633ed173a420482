import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { workerFile } from "../../../lib/programs.ts";
import { type Lease, WorkerPool } from "../../../lib/worker-pool.ts";
import type { ShellBackend, ShellCommand, ShellOptions } from "../running/backend.ts";
import type { Output } from "../running/output.ts";
import type { VirtualMessage, VirtualOptions } from "./virtual.worker.ts";

/** How long a command that is stopped has to hand over what it printed. */
const GRACE_MS = 1000;
const HEAP_MB = 512;

/** just-bash computes without yielding, so each running command has a thread to itself, which can be terminated. */
export class VirtualBackend implements ShellBackend {
  readonly #threads: WorkerPool<Worker>;

  constructor({ workDir, tmpDir, timeZone, versions }: ShellOptions) {
    const options = {
      workerData: { workDir, tmpDir, timeZone, versionsDir: versions?.dir } satisfies VirtualOptions,
      env: {},
      // The JavaScript engine strips types with a function that Node warns of.
      execArgv: ["--no-warnings"],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    };
    this.#threads = new WorkerPool(() => new Worker(workerFile("virtual", import.meta.url), options));
  }

  async run(command: ShellCommand, output: Output, signal: AbortSignal): Promise<number> {
    return signal.aborted ? 1 : this.#threads.use("shell", (thread) => runIn(thread, command, output, signal));
  }

  close(): Promise<void> {
    return this.#threads.endIdle();
  }
}

async function runIn(
  thread: Lease<Worker>,
  command: ShellCommand,
  output: Output,
  signal: AbortSignal,
): Promise<number> {
  const { worker } = thread;
  const givenUp = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const stop = (): void => {
    thread.isSpent = true;
    worker.postMessage("stop");
    timer = setTimeout(() => givenUp.abort(), GRACE_MS);
  };
  signal.addEventListener("abort", stop);
  worker.postMessage(command);
  try {
    for await (const [message] of on(worker, "message", { signal: givenUp.signal }) as AsyncIterable<
      [VirtualMessage]
    >) {
      if (typeof message !== "string") return message.exitCode;
      output.add(message);
    }
  } catch (error) {
    thread.isSpent = true;
    if (signal.aborted) output.add("[The step that was running had to be killed, so what it printed is missing.]");
    else if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
    else output.add(`The command was ended because it needed more than ${HEAP_MB} MB of memory.`);
  } finally {
    clearTimeout(timer);
    signal.removeEventListener("abort", stop);
  }
  return 1;
}
