import { sql } from "kysely";
import { describe, expect, test } from "vitest";
import { connect, openBackend } from "../../src/store/backends/open.ts";
import { peek } from "../../src/store/backends/peek.ts";
import { tablesOf } from "../../src/store/catalogue.ts";
import { countOf, countUp } from "../../src/store/counters.ts";
import { FORMAT, migrate, storedFormat } from "../../src/store/migrations.ts";
import { Setting } from "../../src/store/settings.ts";
import { until } from "../../src/testing/index.ts";
import { configFor, DIALECTS, log, open } from "./setup.ts";

describe.for(DIALECTS)("the store on %s", (dialect) => {
  test("a nested transaction joins the outer one, and falls with it", async (context) => {
    const { store } = await open(context, await configFor(context, dialect));
    const called: string[] = [];
    const failing = store.transaction(async () => {
      await store.transaction(() => countUp(store, "a"));
      await store.beforeCommit("step", async () => void called.push("before"));
      store.afterCommit(() => called.push("after"));
      throw new Error("changed my mind");
    });
    await expect(failing).rejects.toThrow("changed my mind");
    expect([await countOf(store, "a"), called]).toEqual([0, []]);
  });

  test("closing steps run once each, in the order of their names, before the commit", async (context) => {
    const { store } = await open(context, await configFor(context, dialect));
    const called: string[] = [];
    await store.transaction(async () => {
      store.afterCommit(() => called.push("committed"));
      for (const name of ["b", "a", "b"]) await store.beforeCommit(name, async () => void called.push(name));
      called.push("work");
    });
    expect(called).toEqual(["work", "a", "b", "committed"]);
  });

  test("transactions that exclude each other lose no update, and counts are never given out twice", async (context) => {
    const { store } = await open(context, await configFor(context, dialect));
    const total = new Setting<number>(store, "total");
    const addOne = () => store.exclusively("total", async () => total.set(((await total.get()) ?? 0) + 1));
    await Promise.all(Array.from({ length: 30 }, addOne));
    const counts = await Promise.all(Array.from({ length: 30 }, () => countUp(store, "a")));
    expect([await total.get(), new Set(counts).size]).toEqual([30, 30]);
  });

  test("numbers come back as numbers, and any text can be stored", async (context) => {
    const { store } = await open(context, await configFor(context, dialect));
    const at = Date.UTC(2031, 0, 1);
    await store.db.insertInto("jobs").values({ id: "a\0b", conversation: "", job: "", state: "", at }).execute();
    const { rows } = await sql`select at, count(*) as n, sum(at) as sum from jobs group by at`.execute(store.db);
    expect(rows).toEqual([{ at, n: 1, sum: at }]);
    const text = "nul \0, half \ud800, '; drop table settings; -- 🦉";
    await new Setting(store, "text").set(text);
    expect(await new Setting(store, "text").get()).toBe(text);
  });

  test("a signal is heard after the commit, and never after a rollback", async (context) => {
    const { store, signals } = await open(context, await configFor(context, dialect));
    const heard: string[] = [];
    signals.on("stop", (key) => heard.push(key));
    const undone = store.transaction(() => signals.emit("stop", "undone").then(() => Promise.reject(new Error("no"))));
    await expect(undone).rejects.toThrow("no");
    await store.transaction(async () => {
      await signals.emit("stop", "a key with 'spaces'");
      await countUp(store, "a");
      expect(heard).toEqual([]);
    });
    await until("the signal", () => heard.length > 0);
    expect(heard).toEqual(["a key with 'spaces'"]);
  });

  test("one process has a role, until it closes", async (context) => {
    const config = await configFor(context, dialect);
    const first = await open(context, config);
    await expect(openBackend(config, log, "start")).rejects.toThrow("another roundtable start is already running");
    await open(context, config, "chat");
    await first.close();
    await open(context, config);
  });

  test("peek finds nothing in a new database, and later reads but cannot write", async (context) => {
    const config = await configFor(context, dialect);
    expect(await peek(config)).toBeUndefined();
    await countUp((await open(context, config)).store, "a");
    const reader = (await peek(config)) ?? expect.fail("there is no store");
    context.onTestFinished(() => reader.close());
    expect(await countOf(reader, "a")).toBe(1);
    await expect(countUp(reader, "a")).rejects.toThrow(/read-?only/);
  });

  test("a snapshot sees none of what is written meanwhile, and delays no writer", async (context) => {
    const config = await configFor(context, dialect);
    const { store } = await open(context, config);
    const reader = (await peek(config, { lasting: true })) ?? expect.fail("there is no store");
    context.onTestFinished(() => reader.close());
    const seen = await reader.snapshot(async () => {
      const before = await countOf(reader, "a");
      await countUp(store, "a");
      return [before, await countOf(reader, "a")];
    });
    expect([...seen, await countOf(reader, "a")]).toEqual([0, 0, 1]);
  });

  test("the catalogue names every table and column that the migrations make", async (context) => {
    const { store } = await open(context, await configFor(context, dialect));
    const made = (await store.db.introspection.getTables())
      .filter(({ name, schema }) => !/^(format$|history_index)/.test(name) && schema !== "pgboss")
      .map(({ name, columns }) => [name, columns.map((column) => column.name).sort()]);
    const listed = tablesOf(FORMAT).map(({ name, columns }) => [name, columns.toSorted()]);
    expect(Object.fromEntries(listed)).toEqual(Object.fromEntries(made));
  });

  test("a migration that fails part way leaves nothing behind", async (context) => {
    const { store, close } = await connect(await configFor(context, dialect), log);
    context.onTestFinished(close);
    await sql`create table schedules (theirs text)`.execute(store.db);
    await expect(migrate(store)).rejects.toThrow("already exists");
    expect((await store.db.introspection.getTables()).map(({ name }) => name)).toEqual(["schedules"]);
    expect(await storedFormat(store)).toBe(0);
  });

  test("a database from a newer release is refused untouched", async (context) => {
    const config = await configFor(context, dialect);
    const { store, close } = await connect(config, log);
    context.onTestFinished(close);
    await sql`create table format (version integer)`.execute(store.db);
    await sql`insert into format values (${FORMAT + 1})`.execute(store.db);
    await expect(openBackend(config, log, "start")).rejects.toThrow("a newer release of Roundtable wrote it");
    expect((await store.db.introspection.getTables()).map(({ name }) => name)).toEqual(["format"]);
    expect((await sql`select version from format`.execute(store.db)).rows).toEqual([{ version: FORMAT + 1 }]);
  });
});

test("a worker on SQLite is refused with the fix", async (context) => {
  await expect(openBackend(await configFor(context, "sqlite"), log, "worker")).rejects.toMatchObject({
    message: expect.stringContaining("workers need Postgres"),
    fix: expect.stringContaining("Postgres URL"),
  });
});

test("a wrong password is explained without being shown", async (context) => {
  const config = await configFor(context, "postgres");
  const url = new URL(config.database.url ?? "");
  url.password = "not-the-password";
  const problem = await peek({ ...config, database: { url: url.href } }).catch((error) => error);
  expect(problem.message).toContain(`Postgres at ${url.host} cannot be used: password authentication failed`);
  expect(problem.message + problem.fix).not.toContain(url.password);
});
