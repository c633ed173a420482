// pi-web-access takes its settings from the environment, parses pages synchronously and leaves files behind. So the
// package's MCP server runs in a thread, with an environment and a folder of its own. It sees no login or
// web-search.json of the user's, cannot stall the bot, and ends at once when told to.
import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { McpClient, PipeTransport } from "@earendil-works/pi-mcp";
import { compileCacheEnv, workerFile } from "../../lib/programs.ts";

const HEAP_MB = 512;
const CALL_SECONDS = 90;
/** A thread keeps every result and every name's address, so it is replaced at either of these. */
const MOST_CALLS = 25;
const MOST_KEPT_BYTES = 100 * 2 ** 20;

/** Calls one of the package's tools. */
export type CallPackage = (tool: string, args: Record<string, unknown>) => Promise<{ text: string; failed: boolean }>;

export interface ThreadSettings {
  /** The package's web-search.json. */
  file: object;
  env: NodeJS.ProcessEnv;
  searchOrigin: string | undefined;
}

export class Thread {
  /** Resolves once the thread has ended and its folder is removed. */
  readonly gone: Promise<void>;
  readonly #folder = join(tmpdir(), `roundtable-web-${crypto.randomUUID()}`);
  readonly #settingsFile: object;
  readonly #worker: Worker;
  readonly #client: Promise<McpClient>;
  /** Rejects with the cause of an error in the thread, such as running out of memory. */
  readonly #crashed: Promise<never>;
  #hasFolder = false;
  #begun = 0;
  #succeeded = 0;

  constructor({ file, env, searchOrigin }: ThreadSettings) {
    const folder = this.#folder;
    this.#settingsFile = file;
    this.#makeFolder();
    this.#worker = new Worker(workerFile("web", import.meta.url), {
      env: { ...env, ...compileCacheEnv(), PI_CODING_AGENT_DIR: folder, TMPDIR: folder, TEMP: folder },
      workerData: { searchOrigin },
      execArgv: [],
      resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
      stdin: true,
      stdout: true,
      stderr: true,
    });
    const exited = new Promise((resolve) => this.#worker.once("exit", resolve));
    this.#crashed = once(this.#worker, "error").then(([error]) => Promise.reject(error));
    this.#client = connect(this.#worker, exited);
    // Only a call reports these.
    void Promise.allSettled([this.#crashed, this.#client]);
    this.gone = exited.then(() => this.#removeFolder());
  }

  readonly call: CallPackage = async (tool, args) => {
    this.#begun++;
    const answer = this.#client.then((client) => client.callTool(tool, args));
    const { content, isError } = await Promise.race([this.#crashed, answer]);
    if (!isError) this.#succeeded++;
    return { text: content.map((part) => (part.type === "text" ? part.text : "")).join(""), failed: isError === true };
  };

  /**
   * Removes the folder, so that a bot which is killed while idle leaves none. Resolves to whether the thread may be used
   * again: not after a call that failed or is still under way, since a failed lookup, for one, would be repeated.
   */
  async pause(): Promise<boolean> {
    if (this.#succeeded < this.#begun || this.#begun >= MOST_CALLS) return false;
    const heap = await Promise.race([this.#worker.getHeapStatistics(), this.gone]).catch(() => undefined);
    await this.#removeFolder();
    return heap !== undefined && heap.total_physical_size + heap.external_memory <= MOST_KEPT_BYTES;
  }

  /** False if it has ended meanwhile, or something else has its folder's name. */
  resume(): boolean {
    if (this.#worker.threadId === -1) return false;
    try {
      this.#makeFolder();
      return true;
    } catch {
      void this.dismiss();
      return false;
    }
  }

  dismiss(): Promise<void> {
    void this.#worker.terminate();
    return this.gone;
  }

  #makeFolder(): void {
    mkdirSync(this.#folder, { mode: 0o700 });
    this.#hasFolder = true;
    writeFileSync(join(this.#folder, "web-search.json"), JSON.stringify(this.#settingsFile));
  }

  async #removeFolder(): Promise<void> {
    if (this.#hasFolder) await rm(this.#folder, { recursive: true, force: true }).catch(() => {});
    this.#hasFolder = false;
  }
}

async function connect(worker: Worker, exited: Promise<unknown>): Promise<McpClient> {
  const transport = new PipeTransport({
    async open({ onStdout, onStderr }) {
      worker.stdout.on("data", onStdout);
      worker.stderr.on("data", onStderr);
      return {
        write: (data) => worker.stdin?.write(data),
        closeStdin: () => worker.stdin?.end(),
        close: () => void worker.terminate(),
        exited,
      };
    },
  });
  const client = new McpClient({ name: "roundtable", version: "1", requestTimeoutMs: CALL_SECONDS * 1000 });
  await client.connect(transport);
  return client;
}
