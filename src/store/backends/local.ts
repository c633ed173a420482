import { EventEmitter } from "node:events";
import { join } from "node:path";
import type { Log } from "../../lib/log.ts";
import { Loops } from "../../lib/loops.ts";
import type { Backend, Queue } from "../backend.ts";
import type { Store } from "../store.ts";
import { DATABASE_FILE, lockFile, openSqlite } from "./sqlite.ts";

/** One machine: SQLite, with queues and signals inside the process. */
export function openLocal(dataDir: string, log: Log): Backend {
  const store = openSqlite(join(dataDir, DATABASE_FILE));
  const events = new EventEmitter();
  const locks: { release(): void }[] = [];
  return {
    store,
    signals: {
      emit: async (topic, key) => store.afterCommit(() => events.emit(topic, key)),
      on: (topic, listener) => events.on(topic, listener),
    },
    queue: () => localQueue(store, log),
    async claim(role) {
      const lock = lockFile(join(dataDir, `${role}.lock`));
      if (lock) locks.push(lock);
      return lock !== undefined;
    },
    deposed: new AbortController().signal,
    async close() {
      await store.close();
      for (const lock of locks) lock.release();
    },
  };
}

/** Wake-ups before `serve` are dropped: whoever serves a queue first looks for waiting work. */
export function localQueue(store: Store, log: Log): Queue {
  let loops: Loops | undefined;
  return {
    wake: async (key) => store.afterCommit(() => loops?.wake(key)),
    async serve(work) {
      loops = new Loops(log, (key) => work(key, new AbortController().signal));
    },
    close: async () => loops?.close(),
  };
}
