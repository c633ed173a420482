import type { Store } from "./store.ts";

/** Says that a key has work. The work itself, and its order, are in our own tables. */
export interface Queue {
  /** Takes effect when the open transaction commits. */
  wake(key: string): Promise<void>;
  /** Runs `work` for each woken key, one run per key at a time. `lost` aborts if another process takes the key. */
  serve(work: (key: string, lost: AbortSignal) => Promise<void>): Promise<void>;
  /** Starts no further work, and resolves when what is under way has ended. */
  close(): Promise<void>;
}

/** `missed` has no key: this process was cut off for a while, and any other signal may have passed it by. */
export type Topic = "outbox" | "stop" | "stop-job" | "team" | "job" | "tag" | "reload" | "missed";

/** Tells every process, once the open transaction commits, that rows have changed. Listeners then read the rows. */
export interface Signals {
  emit(topic: Topic, key: string): Promise<void>;
  on(topic: Topic, listener: (key: string) => void): void;
}

/** A database, with the means by which the processes that use it share work. */
export interface Backend {
  store: Store;
  signals: Signals;
  queue(name: "turns" | "jobs"): Queue;
  /** Claims a role that only one process may have, for as long as this one lives. */
  claim(role: string): Promise<boolean>;
  /** Aborts, with a Problem, if another process has taken a claimed role after all. The store then refuses queries. */
  deposed: AbortSignal;
  close(): Promise<void>;
}
