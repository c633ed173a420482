import type { AgentSession } from "@earendil-works/pi-coding-agent";
import type { Config } from "../config/schema.ts";
import { MINUTE } from "../runtime/time.ts";
import type { Account, ModelCalls } from "./calls.ts";
import { whyUnusable } from "./logins.ts";
import { type Models, splitRef } from "./models.ts";
import { openAgentSession } from "./open-session.ts";
import { type Ending, type Job, type Opening, Run } from "./run.ts";

const DEFAULT_SILENCE = 5 * MINUTE;
/** How long Pi warms an idle session's prompt cache. */
const WARM_FOR = 30 * MINUTE;

/** Runs jobs on Pi. A session lives for one job, so nothing in memory can fall behind the database. */
export class Engine {
  readonly #config: Config;
  readonly #models: Models;
  readonly #calls: ModelCalls;
  /** By transcript: ends the finished session that is kept only because `pi.cacheWarming` is `idle`. */
  readonly #warming = new Map<string, () => void>();

  constructor(config: Config, models: Models, calls: ModelCalls) {
    this.#config = config;
    this.#models = models;
    this.#calls = calls;
  }

  /** Throws when the job's signal aborts, the budget refuses a call, or the model cannot run. */
  async run(job: Job, account: Account, opening: () => Promise<Opening>): Promise<Ending> {
    const run = new Run(job);
    const ending = await run.catchUp();
    if (ending) return ending;
    const session = await this.#open(job, account, run);
    try {
      return await run.drive(session, opening);
    } finally {
      this.#retire(session);
    }
  }

  /** Summarises the older part of a transcript and returns its former size. Throws if there is too little. */
  async compact(of: Pick<Job, "transcript" | "model" | "effort" | "signal">, account: Account): Promise<number> {
    const job: Job = { ...of, prompt: "Summarise.", tools: [], maxRounds: 0, callTool: () => Promise.reject() };
    const session = await this.#open(job, account, new Run(job));
    const abort = (): void => session.abortCompaction();
    job.signal.addEventListener("abort", abort);
    try {
      return (await session.compact()).tokensBefore;
    } finally {
      job.signal.removeEventListener("abort", abort);
      session.dispose();
    }
  }

  async #open(job: Job, account: Account, run: Run): Promise<AgentSession> {
    const { runtime } = this.#models;
    const problem = whyUnusable(this.#models, job.model);
    const model = runtime.getModel(...splitRef(job.model));
    if (problem || !model) throw problem;
    const sessionId = job.transcript.manager.getSessionId();
    const silenceMs = this.#config.pi.retry?.provider?.timeoutMs ?? DEFAULT_SILENCE;
    this.#warming.get(sessionId)?.();

    const session: AgentSession = await openAgentSession(this.#config, {
      runtime,
      model,
      level: job.effort === "provider" ? "off" : job.effort,
      manager: job.transcript.manager,
      tools: run.tools,
      stream: (requested, context, options = {}) => {
        if (options.sessionId === sessionId && options.signal === session.agent.signal) {
          const halt = (reason: unknown): void => run.halt(reason);
          return this.#calls.stream(requested, context, options, account, { silenceMs, fast: job.fast, halt });
        }
        // Upkeep that is refused or silent fails by itself, and the turn goes on.
        const upkeep = new AbortController();
        const signal = AbortSignal.any(options.signal ? [options.signal, upkeep.signal] : [upkeep.signal]);
        const purpose = options.sessionId === sessionId ? "cache" : "compaction";
        const fast = purpose === "cache" && job.fast;
        const watch = { silenceMs, fast, halt: (reason: unknown) => upkeep.abort(reason) };
        return this.#calls.stream(requested, context, { ...options, signal }, { ...account, purpose }, watch);
      },
    });
    return session;
  }

  #retire(session: AgentSession): void {
    const end = (): void => {
      clearTimeout(timer);
      this.#warming.delete(session.sessionId);
      session.dispose();
    };
    const timer = setTimeout(end, WARM_FOR).unref();
    if (this.#config.pi.cacheWarming === "idle") this.#warming.set(session.sessionId, end);
    else end();
  }
}
