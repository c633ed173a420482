import { on } from "node:events";
import { Worker } from "node:worker_threads";
import { workerFile } from "../../../lib/programs.ts";
import type { ShellBackend, ShellCommand } from "../running/backend.ts";
import type { Output } from "../running/output.ts";
import type { VirtualMessage, VirtualOptions } from "./virtual.worker.ts";

const IDLE_MS = 30_000;
/** How long a command that is stopped has to hand over what it printed. */
const GRACE_MS = 1000;
const HEAP_MB = 512;

/**
 * just-bash computes without yielding, so each running command has a thread to itself, which can be terminated.
 * One thread is kept for a while afterwards, because commands come in bursts and a new one is slow to start.
 */
export class VirtualBackend implements ShellBackend {
  readonly #options: VirtualOptions;
  #spare: Worker | undefined;
  #idleTimer: NodeJS.Timeout | undefined;

  constructor({
    workDir,
    tmpDir,
    timeZone,
    versions,
  }: Omit<VirtualOptions, "versionsDir"> & { versions?: { dir: string } }) {
    this.#options = { workDir, tmpDir, timeZone, versionsDir: versions?.dir };
  }

  async run(command: ShellCommand, output: Output, signal: AbortSignal): Promise<number> {
    if (signal.aborted) return 1;
    const worker = this.#takeSpare() ?? this.#start();
    const givenUp = new AbortController();
    let timer: NodeJS.Timeout | undefined;
    const stop = (): void => {
      worker.postMessage("stop");
      timer = setTimeout(() => givenUp.abort(), GRACE_MS);
    };
    signal.addEventListener("abort", stop);
    worker.postMessage(command);
    try {
      for await (const [message] of on(worker, "message", { signal: givenUp.signal }) as AsyncIterable<
        [VirtualMessage]
      >) {
        if (typeof message === "string") output.add(message);
        else {
          if (signal.aborted) await worker.terminate();
          else this.#keep(worker);
          return message.exitCode;
        }
      }
      return 1;
    } catch (error) {
      await worker.terminate();
      if (signal.aborted) {
        output.add("[The step that was running had to be killed, so what it printed is missing.]");
        return 1;
      }
      if ((error as NodeJS.ErrnoException).code !== "ERR_WORKER_OUT_OF_MEMORY") throw error;
      output.add(`The command was ended because it needed more than ${HEAP_MB} MB of memory.`);
      return 1;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener("abort", stop);
    }
  }

  async close(): Promise<void> {
    await this.#takeSpare()?.terminate();
  }

  #start(): Worker {
    const worker = new Worker(workerFile("virtual", import.meta.url), {
      workerData: this.#options,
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
