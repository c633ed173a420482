import type { ChildProcess } from "node:child_process";
import type { Worker } from "node:worker_threads";
import { untilAborted } from "./async.ts";
import { SECOND } from "./time.ts";

/** Longer than an agent takes between two steps. */
export const IDLE_MS = 30 * SECOND;

/** A thread or a child process, and what its users know of it. */
export interface Lease<T> {
  readonly worker: T;
  /** Counts the present use too. */
  uses: number;
  /** Set it to have the worker ended once those who are using it have finished. */
  isSpent: boolean;
}

interface Slot<T> extends Lease<T> {
  key: string | undefined;
  users: number;
  gone: Promise<unknown>;
  idle?: NodeJS.Timeout;
}

/**
 * Starts threads or processes on first use, and keeps them for a short while after it. Each serves only one key, so what
 * an input leaves in it cannot reach an unrelated one. A use without a key has a worker to itself.
 */
export class WorkerPool<T extends Worker | ChildProcess> {
  readonly #start: () => T;
  readonly #limits: { workers: number; usersEach: number };
  /** Oldest first. */
  readonly #slots = new Set<Slot<T>>();
  #freed = Promise.withResolvers<void>();

  constructor(start: () => T, { workers = Number.POSITIVE_INFINITY, usersEach = 1 } = {}) {
    this.#start = start;
    this.#limits = { workers, usersEach };
  }

  /** `signal` ends the wait for a worker. */
  async use<R>(key: string | undefined, work: (lease: Lease<T>) => Promise<R>, signal?: AbortSignal): Promise<R> {
    signal?.throwIfAborted();
    let slot = this.#slotFor(key);
    for (; !slot; slot = this.#slotFor(key))
      await (signal ? untilAborted(this.#freed.promise, signal) : this.#freed.promise);
    clearTimeout(slot.idle);
    slot.worker.ref();
    slot.users++;
    slot.uses++;
    try {
      return await work(slot);
    } finally {
      if (--slot.users === 0) await this.#release(slot);
      this.#freed.resolve();
      this.#freed = Promise.withResolvers();
    }
  }

  async endIdle(): Promise<void> {
    await Promise.all(this.#idle().map((slot) => this.#end(slot)));
  }

  async close(): Promise<void> {
    await Promise.all([...this.#slots].map((slot) => this.#end(slot)));
  }

  #slotFor(key: string | undefined): Slot<T> | undefined {
    const { workers, usersEach } = this.#limits;
    const fits = (slot: Slot<T>): boolean => slot.key === key && !slot.isSpent && slot.users < usersEach;
    const found = key === undefined ? undefined : this.#slots.values().find(fits);
    if (found) return found;
    if (this.#slots.size >= workers) {
      const [oldest] = this.#idle();
      if (!oldest) return undefined;
      void this.#end(oldest);
    }
    const worker = this.#start();
    const gone = new Promise((resolve) => worker.once("terminate" in worker ? "exit" : "close", resolve));
    const slot: Slot<T> = { key, worker, gone, users: 0, uses: 0, isSpent: false };
    // One that fails between uses must neither take the bot down nor be used again.
    worker.on("error", () => void this.#end(slot)).once("exit", () => void this.#end(slot));
    this.#slots.add(slot);
    return slot;
  }

  async #release(slot: Slot<T>): Promise<unknown> {
    const hasSpare = this.#idle().some((other) => other !== slot && other.key === slot.key);
    if (slot.isSpent || slot.key === undefined || hasSpare) return this.#end(slot);
    slot.worker.unref();
    slot.idle = setTimeout(() => this.#end(slot), IDLE_MS).unref();
  }

  #idle(): Slot<T>[] {
    return [...this.#slots].filter(({ users }) => users === 0);
  }

  #end(slot: Slot<T>): Promise<unknown> {
    const { worker } = slot;
    slot.isSpent = true;
    clearTimeout(slot.idle);
    this.#slots.delete(slot);
    worker.ref();
    if ("terminate" in worker) void worker.terminate();
    else worker.kill("SIGKILL");
    return slot.gone;
  }
}
