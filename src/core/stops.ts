import type { Store } from "../store/store.ts";
import type { Input } from "./inbox/input.ts";
import type { Jobs } from "./jobs/jobs.ts";
import type { Stop, Turns } from "./records/turns.ts";

type Parts = { store: Store; turns: Turns; jobs: Jobs };
type Listener = (stop: Stop, dropped: Input[]) => Promise<string[]>;

/** What a stop has ended. */
export interface Stoppage {
  running: boolean;
  dropped: Input[];
  jobs: number;
  /** What features have ended elsewhere, in sentences. */
  more: string[];
}

/** Stops a conversation's work: its turn, what waits, and its jobs. */
export class Stops {
  readonly #parts: Parts;
  readonly #listeners: Listener[] = [];

  constructor(parts: Parts) {
    this.#parts = parts;
  }

  listen(listener: Listener): void {
    this.#listeners.push(listener);
  }

  stop(stop: Stop): Promise<Stoppage> {
    const { store, turns } = this.#parts;
    return store.transaction(async () => {
      const { running, dropped } = await turns.stop(stop);
      const more: string[] = [];
      for (const listener of this.#listeners) more.push(...(await listener(stop, dropped)));
      return { running, dropped, more, jobs: stop.background ? await this.stopJobs(stop) : 0 };
    });
  }

  /** Ends jobs without waking their agents, and returns how many. */
  async stopJobs({ conversation, by, only, agent }: Stop): Promise<number> {
    const { jobs } = this.#parts;
    const here = (await jobs.unfinishedOnAnySurface()).filter((job) =>
      [job.conversation, job.thread].includes(conversation),
    );
    const own = here.filter((job) => (!only || job.person.id === only) && (!agent || job.agent === agent));
    for (const { id } of own) await jobs.stop(id, by, { quietly: true });
    return own.length;
  }
}
