// pi-web-access takes its settings from the environment, parses pages synchronously and leaves files behind. So the
// package's MCP server runs in a thread, with an environment and a folder of its own. It sees no login or
// web-search.json of the user's, cannot stall the bot, and ends at once when told to.
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Worker } from "node:worker_threads";
import { McpClient, PipeTransport } from "@earendil-works/pi-mcp";
import type { Config } from "../../config/schema.ts";
import { untilAborted } from "../../lib/async.ts";
import { memoize } from "../../lib/memoize.ts";
import { compileCacheEnv, workerFile } from "../../lib/programs.ts";
import { proxyVariables, readProxies } from "../../lib/proxy/settings.ts";
import { type Lease, WorkerPool } from "../../lib/worker-pool.ts";
import { chooseProvider, packageSettings } from "./settings.ts";

const HEAP_MB = 512;
const CALL_SECONDS = 90;
/** The package fetches no more than three pages at once. */
const LIMITS = { workers: 4, usersEach: 3 };
/** A thread keeps every result and every name's address, so it is replaced after this many uses. */
const MOST_USES = 10;

/** Calls one of the package's tools. */
export type CallPackage = (tool: string, args: Record<string, unknown>) => Promise<{ text: string; failed: boolean }>;

export class Threads {
  readonly #pool: WorkerPool<Worker>;
  readonly #closing = new AbortController();

  constructor(web: Config["web"]) {
    this.#pool = new WorkerPool(() => start(web), LIMITS);
  }

  /** Rejects as soon as `signal` aborts, while waiting for a thread too. */
  run<T>(scope: string | undefined, signal: AbortSignal, work: (call: CallPackage) => Promise<T>): Promise<T> {
    const stop = AbortSignal.any([signal, this.#closing.signal]);
    const use = (thread: Lease<Worker>): Promise<T> =>
      untilAborted(work(callerOf(thread)), stop).finally(() => {
        thread.isSpent ||= stop.aborted || thread.uses >= MOST_USES;
      });
    return this.#pool.use(scope, use, stop);
  }

  close(): Promise<void> {
    this.#closing.abort(new Error("Web access is closed, because the bot is stopping."));
    return this.#pool.close();
  }
}

function start(web: Config["web"]): Worker {
  const { provider, env } = chooseProvider(web, process.env);
  const proxies = readProxies(process.env);
  const folder = mkdtempSync(join(tmpdir(), "roundtable-web-"));
  writeFileSync(join(folder, "web-search.json"), JSON.stringify(packageSettings(web, provider)));
  return new Worker(workerFile("web", import.meta.url), {
    env: {
      ...{ ...env, ...(proxies && proxyVariables(proxies)), ...compileCacheEnv() },
      ...{ PI_CODING_AGENT_DIR: folder, TMPDIR: folder, TEMP: folder },
    },
    workerData: { searchOrigin: URL.parse(web.searxngUrl ?? "")?.origin },
    execArgv: [],
    resourceLimits: { maxOldGenerationSizeMb: HEAP_MB },
    ...{ stdin: true, stdout: true, stderr: true },
  }).once("exit", () => rmSync(folder, { recursive: true, force: true }));
}

const callerOf = memoize((thread: Lease<Worker>): CallPackage => {
  const client = connect(thread.worker);
  // It has the cause of an error in the thread, such as running out of memory.
  const crashed = once(thread.worker, "error").then(([error]) => Promise.reject(error));
  // Only a call reports these.
  void Promise.allSettled([crashed, client]);
  return async (tool, args) => {
    let failed = true;
    try {
      const { content, isError } = await Promise.race([crashed, client.then((ready) => ready.callTool(tool, args))]);
      failed = isError === true;
      return { text: content.map((part) => (part.type === "text" ? part.text : "")).join(""), failed };
    } finally {
      // The thread would repeat a failed lookup, for one.
      thread.isSpent ||= failed;
    }
  };
});

async function connect(worker: Worker): Promise<McpClient> {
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
  return client;
}
