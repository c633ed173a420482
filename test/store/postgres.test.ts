import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { type RawBuilder, sql } from "kysely";
import pg from "pg";
import { expect } from "vitest";
import { openBackend } from "../../src/store/backends/open.ts";
import { countOf, countUp } from "../../src/store/counters.ts";
import { isLasting, isPassing } from "../../src/store/faults.ts";
import { until } from "../../src/testing/index.ts";
import { test } from "../support/concurrent.ts";
import { ownPostgres } from "../support/databases.ts";
import { query } from "../support/postgres.ts";
import { configFor, log, open } from "./setup.ts";

const OUR_LOCKS =
  "pg_locks where locktype = 'advisory' and database = (select oid from pg_database where datname = current_database())";

test("signals, queries and the claim all outlast a restart of the server", async (context) => {
  const server = await ownPostgres(context);
  const config = await configFor(context, "postgres", server);
  const [leader, worker] = [await open(context, config), await open(context, config, "worker")];
  const heard: string[] = [];
  leader.signals.on("missed", () => heard.push("missed"));
  leader.signals.on("team", (key) => heard.push(key));

  await server.halt();
  const duringOutage = countUp(worker.store, "a");
  await server.resume();
  expect(await duringOutage).toBe(1);
  await until("the leader to be back", () => heard.length > 0);
  await worker.signals.emit("team", "editor");
  await until("the signal", () => heard.length > 1);
  expect(heard).toEqual(["missed", "editor"]);
  await expect(openBackend(config, log, "start")).rejects.toThrow("already running");
});

test("a leader whose claim is taken while it is cut off is deposed, and can no longer write", async (context) => {
  const config = await configFor(context, "postgres");
  const url = config.database.url ?? "";
  const { store, deposed } = await open(context, config);
  const rival = new pg.Client(url);
  await rival.connect();
  context.onTestFinished(() => rival.end());
  const rivalLeads = rival.query("select pg_advisory_lock(hashtext('roundtable'), hashtext('start'))");
  await context.expect
    .poll(() => query(url, `select pid from ${OUR_LOCKS} and not granted`), { timeout: 10_000 })
    .toHaveLength(1);

  await Promise.all([
    once(deposed, "abort"),
    query(url, `select pg_terminate_backend(pid) from ${OUR_LOCKS} and granted limit 1`),
  ]);
  await rivalLeads;
  await expect(countUp(store, "a")).rejects.toThrow("another roundtable start took over");
});

test("a leader does not take its own lost connection for a rival", async (context) => {
  const config = await configFor(context, "postgres");
  const url = new URL(config.database.url ?? "");
  const port = Number(url.port);
  const links: { near: Socket; far: Socket }[] = [];
  let lasting: (typeof links)[number] | undefined;
  const relay = createServer((near) => {
    const far = connect(port, url.hostname);
    for (const socket of [near, far]) socket.on("error", () => {});
    near.pipe(far).pipe(near);
    links.push({ near, far });
    near.on("data", (bytes) => {
      if (bytes.includes("listen roundtable")) lasting ??= { near, far };
    });
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => void relay.close());
  url.port = String((relay.address() as AddressInfo).port);
  const { store, deposed } = await open(context, { ...config, database: { url: url.href } });

  // Only the leader's end breaks. The server keeps the session until an attempt to connect again has given up.
  const known = links.length;
  lasting?.near.destroy();
  await until("the attempt to end", () => links[known]?.near.destroyed);
  lasting?.far.destroy();
  expect(await countUp(store, "a")).toBe(1);
  expect(deposed.aborted).toBe(false);
  await expect(openBackend(config, log, "start")).rejects.toThrow("already running");
});

test("a process that stalls inside a transaction loses its locks and its writes", async (context) => {
  const config = await configFor(context, "postgres");
  const [paused, other] = [await open(context, config, "worker"), await open(context, config, "worker")];
  const locked = Promise.withResolvers<void>();
  const woken = Promise.withResolvers<void>();
  const stalled = paused.store.transaction(async () => {
    await countUp(paused.store, "a");
    locked.resolve();
    await woken.promise;
  });
  await locked.promise;
  expect(await countUp(other.store, "a")).toBe(1);
  woken.resolve();
  await expect(stalled).rejects.toThrow();
  expect(await countOf(paused.store, "a")).toBe(1);
});

test("a value that cannot be sent and a wrong query are no outage", async (context) => {
  const { store } = await open(context, await configFor(context, "postgres"));
  const failureOf = (statement: RawBuilder<unknown>) => statement.execute(store.db).catch((error: unknown) => error);
  const [unsent, wrong] = [await failureOf(sql`select ${{ count: 1n }}::json`), await failureOf(sql`select nothing`)];
  expect(unsent).toBeInstanceOf(TypeError);
  expect([isPassing(unsent), isPassing(wrong), isLasting(wrong)]).toEqual([false, false, true]);
});
