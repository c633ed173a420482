import pLimit from "p-limit";
import type { Config } from "../../config/schema.ts";
import { untilAborted } from "../../lib/async.ts";
import { proxyVariables, readProxies } from "../../lib/proxy/settings.ts";
import { Standby } from "../../lib/standby.ts";
import { chooseProvider, packageSettings } from "./settings.ts";
import { type CallPackage, Thread, type ThreadSettings } from "./thread.ts";

const THREADS = 4;
const ON_STANDBY = 3;
/** The package fetches no more pages at once, so a further use gets a thread of its own. */
const USES_TOGETHER = 3;

/** A thread that is taken, or waited for, by uses of one scope. */
interface Loan {
  scope: string | undefined;
  thread: Promise<Thread>;
  joined: number;
  left: number;
  /** Resolves once the thread is on standby or has gone. */
  end(): Promise<void>;
}

/** Gives each use of the package a thread that has served no other scope. Uses that overlap share one, as a start is dear. */
export class Threads {
  readonly #settings: ThreadSettings;
  readonly #limit = pLimit(THREADS);
  readonly #standby = new Standby<Thread>(ON_STANDBY);
  readonly #loans = new Set<Loan>();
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
  async run<T>(scope: string | undefined, signal: AbortSignal, work: (call: CallPackage) => Promise<T>): Promise<T> {
    const stop = AbortSignal.any([signal, this.#closing.signal]);
    stop.throwIfAborted();
    const shared = [...this.#loans].find((each) => scope && each.scope === scope && each.joined < USES_TOGETHER);
    const loan = shared ?? this.#lend(scope);
    loan.joined++;
    try {
      const thread = await untilAborted(loan.thread, stop);
      return await untilAborted(work(thread.call), stop);
    } finally {
      if (++loan.left === loan.joined) await untilAborted(loan.end(), stop);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort(new Error("Web access is closed, because the bot is stopping."));
    this.#standby.dismissAll();
    await Promise.all(this.#alive);
  }

  #lend(scope: string | undefined): Loan {
    const taken = Promise.withResolvers<Thread>();
    const ended = Promise.withResolvers<void>();
    const returned = this.#limit(async () => {
      // All its uses may have given up while it waited.
      if (!this.#loans.has(loan)) return;
      const kept = scope ? this.#standby.take(scope) : undefined;
      const thread = kept?.resume() ? kept : this.#start();
      taken.resolve(thread);
      await ended.promise;
      if (scope && (await thread.pause()) && !this.#closing.signal.aborted) this.#standby.keep(scope, thread);
      else await thread.dismiss();
    }).catch(taken.reject);
    const end = (): Promise<void> => {
      this.#loans.delete(loan);
      ended.resolve();
      return returned;
    };
    const loan: Loan = { scope, thread: taken.promise, joined: 0, left: 0, end };
    this.#loans.add(loan);
    return loan;
  }

  #start(): Thread {
    const thread = new Thread(this.#settings);
    this.#alive.add(thread.gone);
    void thread.gone.then(() => this.#alive.delete(thread.gone));
    return thread;
  }
}
