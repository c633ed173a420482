import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { workerFile } from "../../lib/programs.ts";
import type { ShellBackend, ShellCommand } from "./running/backend.ts";
import type { Output } from "./running/output.ts";
import type { VirtualResult } from "./virtual.worker.ts";

const IDLE_MS = 30_000;
const HEAP_MB = 512;

/**
 * just-bash computes without yielding, so each running command has a thread to itself, which can be terminated.
 * One thread is kept for a while afterwards, because commands come in bursts and a new one is slow to start.
 */
export class VirtualBackend implements ShellBackend {
  readonly #workDir: string;
  readonly #versionsDir: string | undefined;
  #spare: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor({ workDir, versions }: { workDir: string; timeZone: string; versions?: { dir: string } }) {
    this.#versionsDir = versions?.dir;
    this.#workDir = workDir;
  }

  async run(command: ShellCommand, output: Output, signal: AbortSignal): Promise<number> {
    const worker = this.#takeSpare() ?? this.#start();
    worker.postMessage(command);
    try {
      const [result] = (await once(worker, "message", { signal })) as [VirtualResult];
      this.#keep(worker);
      output.add(result.text);
      return result.exitCode;
    } catch (error) {
      await worker.terminate();
      if (signal.aborted) return 1;
      if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      output.add(`The command was ended because it needed more than ${HEAP_MB} MB of memory.`);
      return 1;
    }
  }

  async close(): Promise<void> {
    await this.#takeSpare()?.terminate();
  }

  #start(): Worker {
    const worker = new Worker(workerFile("virtual", import.meta.url), {
      workerData: { workDir: this.#workDir, versionsDir: this.#versionsDir },
      env: {},
      // The JavaScript engine strips types with a function that Node warns of.
      execArgv: ["--no-warnings"],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    });
    // A thread that fails between commands must neither take the bot down nor be used again.
    worker.on("error", () => {
      if (this.#spare === worker) this.#takeSpare();
    });
    return worker;
  }

  #takeSpare(): Worker | undefined {
    const worker = this.#spare;
    this.#spare = undefined;
    clearTimeout(this.#idleTimer);
    worker?.ref();
    return worker;
  }

  #keep(worker: Worker): void {
    void this.close();
    worker.unref();
    this.#spare = worker;
    this.#idleTimer = setTimeout(() => void this.close(), IDLE_MS).unref();
  }
}
