import { atMost } from "../lib/async.ts";
import { Loops } from "../lib/loops.ts";
import { SECOND } from "../lib/time.ts";
import type { Cancel } from "../lib/timers.ts";
import type { Core } from "./core.ts";
import type { Feature } from "./feature.ts";
import { Courier } from "./outbox/courier.ts";
import type { Transport } from "./outbox/transport.ts";
import type { Runner } from "./turn/runner.ts";

const TICK = SECOND;
/** Signals do the waking. Sweeps only find what a crash, or another process on the same SQLite file, left behind. */
const SWEEP = 5 * SECOND;

/** The moving parts of a process, started and stopped in the right order. */
export class Service {
  readonly #core: Core;
  readonly #runner: Runner;
  readonly #features: Feature[];
  readonly #jobs = new Map<string, () => Promise<void>>();
  readonly #timers: Cancel[] = [];
  readonly #loops: Loops;
  #courier: Courier | undefined;

  constructor(core: Core, runner: Runner, features: Feature[]) {
    this.#core = core;
    this.#runner = runner;
    this.#features = features;
    this.#loops = new Loops(core.log, async (name) => this.#jobs.get(name)?.(), core.timers);
  }

  /** Delivers the outbox and keeps time. One process per surface does this. */
  async lead(transport: Transport): Promise<void> {
    const courier = new Courier(this.#core, transport);
    this.#courier = courier;
    await courier.start();
    for (const feature of this.#features) {
      await feature.start?.();
      if (feature.tick) this.every(TICK, feature.name, async () => feature.tick?.());
    }
    this.every(SWEEP, "outbox", () => courier.sweep());
    this.every(SWEEP, "inbox", () => this.#runner.sweep());
  }

  /** Takes turns and background work. Any number of processes may. */
  async work(): Promise<void> {
    await this.#runner.start();
    for (const feature of this.#features) await feature.work?.();
  }

  /** A job never overlaps itself, and one that fails is tried again. */
  every(ms: number, name: string, job: () => Promise<void>): void {
    this.#jobs.set(name, job);
    this.#timers.push(this.#core.timers.every(ms, () => this.#loops.wake(name)));
  }

  /** Whether every turn has ended and been shown. With `background`, research must have ended too. */
  async isQuiet({ background = false } = {}): Promise<boolean> {
    const { store, turns, inbox, conversations } = this.#core;
    const busy = await store.transaction(async () => {
      for (const feature of background ? this.#features : []) if (await feature.busy?.()) return true;
      const withWork = [...(await inbox.backlog()).keys(), ...(await turns.running()).map((turn) => turn.conversation)];
      return withWork.some((conversation) => conversations.isOurs(conversation));
    });
    if (busy) return false;
    await this.#courier?.sweep();
    await this.#courier?.idle();
    return true;
  }

  /** Whether a periodic job or a delivery is under way, or waits to be tried again. */
  get busy(): boolean {
    return this.#loops.busy || (this.#courier?.busy ?? false);
  }

  /** Ends within about eight seconds. What is unfinished resumes at the next start. */
  async close(): Promise<void> {
    for (const cancel of this.#timers) cancel();
    const ticks = this.#loops.close();
    await this.#runner.close();
    const features = Promise.allSettled(this.#features.map((feature) => feature.close?.()));
    await atMost(2 * SECOND, Promise.all([ticks, features, this.#courier?.idle()]));
    await atMost(SECOND / 2, Promise.resolve(this.#courier?.close()));
  }
}
