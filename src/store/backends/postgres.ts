import { EventEmitter } from "node:events";
import { sql } from "kysely";
import { PgBoss } from "pg-boss";
import type { Log } from "../../lib/log.ts";
import type { Backend, Signals } from "../backend.ts";
import type { Store } from "../store.ts";
import { localQueue } from "./local.ts";
import { connectionTo, openPostgresStore } from "./postgres-connection.ts";
import { CHANNEL, Presence } from "./postgres-presence.ts";
import { BossQueue, QUEUE_SETTINGS } from "./postgres-queue.ts";

/** Postgres for one process that shares the data and the signals, but keeps its work to itself. */
export async function openPostgres(url: string, log: Log): Promise<Backend> {
  const presence = new Presence(url, log);
  await presence.open();
  const store = openPostgresStore(url, { admit: () => presence.confirmed() });
  return {
    store,
    signals: signalsOver(store, presence),
    queue: () => localQueue(store, log),
    claim: (role) => presence.claim(role),
    deposed: presence.deposed,
    close: () => store.close().finally(() => presence.close()),
  };
}

/** The same backend with its queues in pg-boss, from which any process may take work. */
export async function withSharedQueues(backend: Backend, url: string, log: Log): Promise<Backend> {
  const { store, signals } = backend;
  // A pool of its own, so that heartbeats never wait behind the store's queries.
  const boss = new PgBoss({
    ...connectionTo(url),
    max: 3,
    schedule: false,
    superviseIntervalSeconds: 2,
    monitorIntervalSeconds: 1,
  });
  boss.on("error", (error) => log.warn({ err: error }, "the job queue reported an error"));
  const parts = { boss, store, signals, log };
  const queues = { turns: new BossQueue("turns", parts), jobs: new BossQueue("jobs", parts) };
  try {
    await boss.start();
    for (const name of Object.keys(queues)) await boss.createQueue(name, QUEUE_SETTINGS);
  } catch (error) {
    await boss.stop();
    throw error;
  }
  return {
    ...backend,
    queue: (name) => queues[name],
    async close() {
      await Promise.allSettled(Object.values(queues).map((queue) => queue.leave()));
      await Promise.all([boss.stop(), backend.close()]);
    },
  };
}

function signalsOver(store: Store, presence: Presence): Signals {
  const events = new EventEmitter();
  presence.on("notified", (payload) => {
    const [topic = "", key] = payload.split(/ (.*)/s);
    events.emit(topic, key);
  });
  presence.on("back", () => events.emit("missed", ""));
  return {
    emit: async (topic, key) => void (await sql`select pg_notify(${CHANNEL}, ${`${topic} ${key}`})`.execute(store.db)),
    on: (topic, listener) => events.on(topic, listener),
  };
}
