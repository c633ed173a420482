import { atMost } from "../lib/async.ts";
import { Loops } from "../lib/loops.ts";
import { HOUR, MINUTE, SECOND } from "../lib/time.ts";
import type { Cancel } from "../lib/timers.ts";
import type { Commands } from "./commands.ts";
import type { Core } from "./core.ts";
import type { Feature } from "./feature.ts";
import type { Hooks } from "./hooks.ts";
import { keepHouse } from "./housekeeping.ts";
import { Courier } from "./outbox/courier.ts";
import type { Transport } from "./outbox/transport.ts";
import { settleRestore, untilRestoreSettled } from "./restored.ts";

/** All that a surface needs. */
export interface App {
  core: Core;
  commands: Commands;
  hooks: Hooks;
  service: Service;
}

/** Takes turns. */
interface Runner {
  start(): Promise<void>;
  sweep(): Promise<void>;
  close(): Promise<void>;
}

const TICK = SECOND;
const HOUSEKEEPING = "housekeeping";
/** Signals do the waking. Sweeps only find what a crash, or another process on the same SQLite file, left behind. */
const SWEEP = 5 * SECOND;

/** The moving parts of a process, started and stopped in the right order. */
export class Service {
  readonly #core: Core;
  readonly #runner: Runner;
  readonly #features: Feature[];
  readonly #routines = new Map<string, () => Promise<void>>();
  readonly #timers: Cancel[] = [];
  readonly #loops: Loops;
  #courier: Courier | undefined;
  #closing = false;

  constructor(core: Core, runner: Runner, features: Feature[]) {
    this.#core = core;
    this.#runner = runner;
    this.#features = features;
    this.#loops = new Loops(core.log, async (name) => this.#routines.get(name)?.(), core.timers);
  }

  /** Delivers the outbox and keeps time. One process per surface does this. */
  async lead(transport: Transport): Promise<void> {
    await settleRestore(this.#core, this.#features);
    const courier = new Courier(this.#core, transport);
    this.#courier = courier;
    await courier.start();
    await this.#core.marks.start();
    for (const feature of this.#features) {
      await feature.start?.();
      if (feature.tick) this.every(TICK, feature.name, async () => feature.tick?.());
    }
    this.every(TICK, "cards", () => this.#core.cards.expire());
    this.every(TICK, "marks", async () => this.#core.marks.sweep());
    this.every(HOUR, HOUSEKEEPING, () => keepHouse(this.#core, this.#features, () => this.#closing));
    this.#loops.wake(HOUSEKEEPING);
    this.every(SWEEP, "outbox", () => courier.sweep());
    this.every(SWEEP, "inbox", () => this.#runner.sweep());
    this.every(SWEEP, "jobs", () => this.#core.jobs.sweep());
    this.every(TICK, "other processes", async () => {
      if (await this.#core.store.wasWrittenElsewhere())
        for (const name of ["outbox", "inbox", "jobs"]) this.#loops.wake(name);
    });
    this.every(MINUTE, "downloads", () => this.#core.attachments.sweep());
  }

  /** Takes turns and background work. Any number of processes may. */
  async work(): Promise<void> {
    await untilRestoreSettled(this.#core);
    await this.#runner.start();
    await this.#core.jobs.serve();
  }

  /** A routine never overlaps itself, and one that fails is tried again. */
  every(ms: number, name: string, routine: () => Promise<void>): void {
    this.#routines.set(name, routine);
    this.#timers.push(this.#core.timers.every(ms, () => this.#loops.wake(name)));
  }

  /** Whether every turn has ended and been shown. With `background`, jobs must have ended too. */
  async isQuiet({ background = false } = {}): Promise<boolean> {
    const { store, turns, inbox, jobs, conversations } = this.#core;
    const busy = await store.transaction(async () => {
      if (background && (await jobs.unfinished()).length > 0) return true;
      const withWork = [...(await inbox.backlog()).keys(), ...(await turns.running()).map((turn) => turn.conversation)];
      return withWork.some((id) => conversations.isOurs(id) && (background || !conversations.isSubagents(id)));
    });
    if (busy) return false;
    await this.#courier?.sweep();
    await this.#courier?.idle();
    return true;
  }

  /** Whether a routine or a delivery is under way, or waits to be tried again. */
  get busy(): boolean {
    return this.#loops.busy || this.#core.marks.busy || (this.#courier?.busy ?? false);
  }

  /** Ends within about eight seconds. What is unfinished resumes at the next start. */
  async close(): Promise<void> {
    this.#closing = true;
    for (const cancel of this.#timers) cancel();
    const ticks = Promise.all([this.#loops.close(), this.#core.marks.close()]);
    await this.#runner.close();
    const features = this.#core.jobs
      .close()
      .then(() => Promise.allSettled(this.#features.map((feature) => feature.close?.())));
    await atMost(2 * SECOND, Promise.all([ticks, features, this.#courier?.idle()]));
    await atMost(SECOND / 2, Promise.resolve(this.#courier?.close()));
  }
}
