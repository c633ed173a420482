import type { Core } from "./core.ts";
import type { Feature } from "./feature.ts";
import type { Input } from "./inbox/input.ts";
import type { Stop } from "./records/turns.ts";

type Parts = Pick<Core, "store" | "turns" | "jobs">;
type Listener = NonNullable<Feature["stopped"]>;

/** What a stop has ended. */
export interface Stoppage {
  running: boolean;
  dropped: Input[];
  jobs: number;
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
      for (const listener of this.#listeners) await listener(stop, dropped);
      return { running, dropped, jobs: stop.background ? await this.stopJobs(stop) : 0 };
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
