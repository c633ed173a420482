import { once } from "node:events";
import { describe, expect, type TestContext } from "vitest";
import type { Backend } from "../../src/store/backend.ts";
import { countOf, countUp } from "../../src/store/counters.ts";
import { until } from "../../src/testing/index.ts";
import { test } from "../support/concurrent.ts";
import { query } from "../support/postgres.ts";
import { configFor, DIALECTS, open } from "./setup.ts";

const WAIT_MS = 30_000;

/** Serves the turns queue with work that lasts until the test ends it. */
async function serveByHand({ queue }: Backend) {
  const turns = queue("turns");
  const runs: { key: string; lost: AbortSignal; end(): void; fail(error: Error): void }[] = [];
  await turns.serve((key, lost) => new Promise((end, fail) => runs.push({ key, lost, end, fail })));
  return { turns, runs, run: (index: number) => until(`run ${index}`, () => runs[index], WAIT_MS) };
}

describe.for(DIALECTS)("a queue on %s", (dialect) => {
  test("wake-ups during a run cost one further run, and one that is rolled back costs none", async (context) => {
    const backend = await open(context, await configFor(context, dialect));
    const { turns, runs, run } = await serveByHand(backend);
    const undone = backend.store.transaction(() => turns.wake("undone").then(() => Promise.reject(new Error("no"))));
    await expect(undone).rejects.toThrow("no");
    await turns.wake("a");
    await run(0);
    for (const key of ["a", "a", "a", "b"]) await turns.wake(key);
    expect((await run(1)).key).toBe("b");
    runs[0]?.end();
    await run(2);
    expect(runs.map(({ key }) => key)).toEqual(["a", "b", "a"]);
  });

  test("work that fails is tried again", async (context) => {
    const { turns, run } = await serveByHand(await open(context, await configFor(context, dialect)));
    await turns.wake("a");
    (await run(0)).fail(new Error("not now"));
    expect((await run(1)).key).toBe("a");
  });

  test("hundreds of keys run at once", async (context) => {
    const backend = await open(context, await configFor(context, dialect));
    const { turns, runs, run } = await serveByHand(backend);
    await Promise.all(Array.from({ length: 300 }, (_, index) => turns.wake(`key ${index}`)));
    await run(299);
    expect(new Set(runs.map(({ key }) => key)).size).toBe(300);
  });
});

describe("queues that processes share", () => {
  async function twoWorkers(context: TestContext) {
    const config = await configFor(context, "postgres");
    // Together, as compose starts them on a new database.
    const [one, other] = await Promise.all([open(context, config, "worker"), open(context, config, "worker")]);
    return { one, other, config, url: config.database.url ?? "" };
  }

  test("a key runs in one process at a time, and every write is followed by a run", async (context) => {
    const { one, other } = await twoWorkers(context);
    const keys = ["a", "b", "c"];
    const seen = new Map<string, number>();
    const busy = new Set<string>();
    const overlaps: string[] = [];
    for (const { store, queue } of [one, other]) {
      await queue("turns").serve(async (key) => {
        if (busy.has(key)) overlaps.push(key);
        busy.add(key);
        seen.set(key, await countOf(store, key));
        busy.delete(key);
      });
    }
    const write = async ({ store, queue }: Backend, order: string[]) => {
      for (let round = 0; round < 20; round++) {
        await store.transaction(async () => {
          // In opposite orders, which would deadlock if each wake-up took its lock at once.
          for (const key of order) await queue("turns").wake(key);
          for (const key of keys) await countUp(store, key);
        });
      }
    };
    await Promise.all([write(one, keys), write(other, keys.toReversed())]);
    await until("a run after each last write", () => keys.every((key) => seen.get(key) === 40), WAIT_MS);
    expect(overlaps).toEqual([]);
  });

  test("a wake-up counts even if the waiting job runs just before the commit", async (context) => {
    const { one, other } = await twoWorkers(context);
    const turns = one.queue("turns");
    await turns.wake("a");
    const sent = Promise.withResolvers<void>();
    const mayCommit = Promise.withResolvers<void>();
    const writing = one.store.transaction(async () => {
      await turns.wake("a");
      await one.store.beforeCommit("zzz", async () => {
        sent.resolve();
        await mayCommit.promise;
      });
    });
    await sent.promise;
    const { run } = await serveByHand(other);
    (await run(0)).end();
    mayCommit.resolve();
    await writing;
    expect((await run(1)).key).toBe("a");
  });

  test("a process that closes hands back the work that it cut short or could not end", async (context) => {
    const { one, other, url } = await twoWorkers(context);
    const leaving = await serveByHand(one);
    for (const key of ["cut short", "stuck"]) await leaving.turns.wake(key);
    await leaving.run(1);
    void leaving.turns.close();
    leaving.runs.find(({ key }) => key === "cut short")?.end();
    await one.close();
    expect(await query(url, "select id from pgboss.job where state = 'active'")).toEqual([]);
    const { runs, run } = await serveByHand(other);
    await run(1);
    expect(runs.map(({ key }) => key).sort()).toEqual(["cut short", "stuck"]);
  });

  test("heartbeats keep a long run's job, and a run whose job is taken is told", async (context) => {
    const { one, url } = await twoWorkers(context);
    const { turns, run } = await serveByHand(one);
    await turns.wake("a");
    const { lost } = await run(0);
    const beaten = async () => query(url, "select id from pgboss.job where heartbeat_on > started_on");
    await context.expect.poll(beaten, { timeout: WAIT_MS }).toHaveLength(1);
    await query(url, "update pgboss.job set started_on = now() - interval '12 hours'");
    const [{ now }] = await query(url, "select now() + interval '2 seconds' as now");
    const supervised = () => query(url, "select 1 from pgboss.queue where name = 'turns' and monitor_on > $1", [now]);
    await context.expect.poll(supervised, { timeout: WAIT_MS }).toHaveLength(1);
    expect(await query(url, "select state, retry_count from pgboss.job")).toEqual([
      { state: "active", retry_count: 0 },
    ]);
    expect(lost.aborted).toBe(false);
    await Promise.all([once(lost, "abort"), query(url, "update pgboss.job set retry_count = retry_count + 1")]);
  });

  test("chat keeps its work to itself", async (context) => {
    const { config, url } = await twoWorkers(context);
    const { turns, run } = await serveByHand(await open(context, config, "chat"));
    await turns.wake("terminal:coordinator");
    await run(0);
    expect(await query(url, "select id from pgboss.job")).toEqual([]);
  });
});
