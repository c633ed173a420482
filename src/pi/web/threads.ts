// pi-web-access takes its settings from the environment, parses pages synchronously and leaves files behind. So each
// use gets the package's MCP server in a fresh thread, with an environment and a folder of its own. It sees no login
// or web-search.json of the user's, cannot stall the bot, and ends at once when told to.

import { once } from "node:events";
import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { McpClient, PipeTransport } from "@earendil-works/pi-mcp";
import pLimit from "p-limit";
import type { Config } from "../../config/schema.ts";
import { untilAborted } from "../../lib/async.ts";
import { workerFile } from "../../lib/programs.ts";
import { proxyVariables, readProxies } from "../../lib/proxy/settings.ts";
import { chooseProvider, packageSettings } from "./settings.ts";

const THREADS = 4;
const HEAP_MB = 512;
const CALL_SECONDS = 90;

/** Calls one of the package's tools. */
export type CallPackage = (tool: string, args: Record<string, unknown>) => Promise<{ text: string; failed: boolean }>;

export class Threads {
  readonly #settings: object;
  readonly #env: NodeJS.ProcessEnv;
  readonly #searchOrigin: string | undefined;
  readonly #limit = pLimit(THREADS);
  readonly #closing = new AbortController();
  readonly #running = new Set<Promise<unknown>>();

  constructor(web: Config["web"]) {
    const { provider, env } = chooseProvider(web, process.env);
    this.#settings = packageSettings(web, provider);
    const proxies = readProxies(process.env);
    this.#env = { ...env, ...(proxies && proxyVariables(proxies)) };
    this.#searchOrigin = URL.parse(web.searxngUrl ?? "")?.origin;
  }

  /** Rejects as soon as `signal` aborts, while waiting for a thread too. */
  run<T>(signal: AbortSignal, work: (call: CallPackage) => Promise<T>): Promise<T> {
    const stop = AbortSignal.any([signal, this.#closing.signal]);
    const running = this.#limit(() => this.#inThread(stop, work)).finally(() => this.#running.delete(running));
    this.#running.add(running);
    return untilAborted(running, stop);
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("Web access is closed, because the bot is stopping."));
    await Promise.allSettled(this.#running);
  }

  async #inThread<T>(signal: AbortSignal, work: (call: CallPackage) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const folder = await mkdtempDisposable(join(tmpdir(), "roundtable-web-"));
    try {
      await writeFile(join(folder.path, "web-search.json"), JSON.stringify(this.#settings));
      const worker = startThread(folder.path, this.#env, this.#searchOrigin);
      // An error in the thread, such as running out of memory, rejects this with its cause.
      const crashed = once(worker, "error").then(([error]) => Promise.reject(error));
      const done = Promise.race([crashed, connect(worker).then(work)]);
      return await untilAborted(done, signal).finally(() => worker.terminate());
    } finally {
      await folder.remove();
    }
  }
}

function startThread(folder: string, env: NodeJS.ProcessEnv, searchOrigin?: string): Worker {
  return new Worker(workerFile("web", import.meta.url), {
    env: { ...env, PI_CODING_AGENT_DIR: folder, TMPDIR: folder, TEMP: folder },
    workerData: { searchOrigin },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    stdin: true,
    stdout: true,
    stderr: true,
  });
}

async function connect(worker: Worker): Promise<CallPackage> {
  const exited = new Promise((resolve) => worker.once("exit", resolve));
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
  return async (tool, args) => {
    const { content, isError } = await client.callTool(tool, args);
    return { text: content.map((part) => (part.type === "text" ? part.text : "")).join(""), failed: isError === true };
  };
}
