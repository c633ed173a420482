import pLimit from "p-limit";
import type { Config } from "../../config/schema.ts";
import { untilAborted } from "../../lib/async.ts";
import { proxyVariables, readProxies } from "../../lib/proxy/settings.ts";
import { Standby } from "../../lib/standby.ts";
import { chooseProvider, packageSettings } from "./settings.ts";
import { type CallPackage, Thread, type ThreadSettings } from "./thread.ts";

const THREADS = 4;
const ON_STANDBY = 3;

/** Gives each use of the package a thread to itself: a new one, or the one that last served the same scope. */
export class Threads {
  readonly #settings: ThreadSettings;
  readonly #limit = pLimit(THREADS);
  readonly #standby = new Standby<Thread>(ON_STANDBY);
  readonly #closing = new AbortController();
  /** Settle when a thread and its folder have gone. */
  readonly #alive = new Set<Promise<void>>();

  constructor(web: Config["web"]) {
    const { provider, env } = chooseProvider(web, process.env);
    const proxies = readProxies(process.env);
    this.#settings = {
      file: packageSettings(web, provider),
      env: { ...env, ...(proxies && proxyVariables(proxies)) },
      searchOrigin: URL.parse(web.searxngUrl ?? "")?.origin,
    };
  }

  /** Rejects as soon as `signal` aborts, while waiting for a thread too. */
  run<T>(scope: string | undefined, signal: AbortSignal, work: (call: CallPackage) => Promise<T>): Promise<T> {
    const stop = AbortSignal.any([signal, this.#closing.signal]);
    const running = this.#limit(async () => {
      stop.throwIfAborted();
      const kept = scope ? this.#standby.take(scope) : undefined;
      const thread = kept?.resume() ? kept : this.#start();
      try {
        return await untilAborted(work(thread.call), stop);
      } finally {
        if (scope && (await thread.pause()) && !stop.aborted) this.#standby.keep(scope, thread);
        else await thread.dismiss();
      }
    });
    return untilAborted(running, stop);
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("Web access is closed, because the bot is stopping."));
    this.#standby.dismissAll();
    await Promise.all(this.#alive);
  }

  #start(): Thread {
    const thread = new Thread(this.#settings);
    this.#alive.add(thread.gone);
    void thread.gone.then(() => this.#alive.delete(thread.gone));
    return thread;
  }
}
