import pg from "pg";
import { expect } from "vitest";
import { test } from "../support/concurrent.ts";
import { ownPostgres, postgresDatabase } from "../support/databases.ts";
import { query } from "../support/postgres.ts";
import { type Stage, startStage } from "../support/stage.ts";
import { byWorker, sayToWorker, startWithWorker, TAKEOVER_MS } from "../support/workers.ts";

const CLAIMS =
  "pg_locks where locktype = 'advisory' and objsubid = 2 and database = (select oid from pg_database where datname = current_database())";

const postsWith = (stage: Stage, text: string) => stage.posts().filter(({ content }) => content.includes(text));

test("a dead worker's conversation moves, and its finished tool call is not run again", async (context) => {
  const { stage, worker } = await startWithWorker(context, await postgresDatabase(context));
  const append = { toolCalls: [{ name: "bash", args: { command: "echo once >> log; cat log" } }] };
  await sayToWorker(stage, "go", append, (request) =>
    byWorker(request) ? { hang: true } : `Taken over after ${JSON.stringify(request.toolResult?.match(/once/g))}.`,
  );
  await stage.until("the tool's result", () => stage.requests("agent").some(({ toolResult }) => toolResult));
  await worker.end("SIGKILL");
  await stage.until("the takeover", () => postsWith(stage, "Taken over")[0], TAKEOVER_MS);
  await stage.idle();
  expect(postsWith(stage, "Taken over").map(({ content }) => content)).toEqual([expect.stringContaining('["once"]')]);
});

test("a paused worker that wakes after a takeover cannot write, and then works on", async (context) => {
  const url = await postgresDatabase(context);
  const { stage, worker } = await startWithWorker(context, url);
  const stale = { text: "Stale words.", toolCalls: [{ name: "memory_add", args: { text: "Stale", kind: "note" } }] };
  const paused = Promise.withResolvers<typeof stale>();
  await sayToWorker(stage, "go", paused.promise, () => "Fresh words.");
  worker.child.kill("SIGSTOP");
  paused.resolve(stale);
  await stage.until("the takeover", () => postsWith(stage, "Fresh words.")[0], TAKEOVER_MS);

  worker.child.kill("SIGCONT");
  // A process runs one turn of a conversation at a time, so by the next one the stale turn has ended.
  await sayToWorker(stage, "again", "Awake.", () => "Unexpected.");
  await stage.waitForPost("Awake.");
  expect(worker.output).toContain("taken this conversation over");
  expect([postsWith(stage, "Stale").length, postsWith(stage, "Fresh words.").length]).toEqual([0, 1]);
  expect(await query(url, "select id from memories union select id from entries where entry like '%Stale%'")).toEqual(
    [],
  );
});

test("a worker that shuts down hands its turn back", async (context) => {
  const url = await postgresDatabase(context);
  const { stage, worker } = await startWithWorker(context, url);
  await sayToWorker(stage, "go", { hang: true }, () => ({ text: "Finished elsewhere.", hang: true }));
  const [{ id }] = await query(url, "select id from pgboss.job where state = 'active'");
  expect((await worker.end("SIGTERM")).code).toBe(0);
  const untouched = "select id from pgboss.job where id = $1 and state = 'active' and retry_count = 0";
  expect(await query(url, untouched, [id])).toEqual([]);
  await stage.waitForPost("Finished elsewhere.");
  expect(await query(url, "select id from pgboss.job where output::text like '%heartbeat%'")).toEqual([]);
});

test("the bot and its worker outlast a restart of Postgres, and a Stop that the worker did not hear", async (context) => {
  const server = await ownPostgres(context);
  const url = await server.createDatabase();
  const { stage, worker } = await startWithWorker(context, url);
  const hanging = await sayToWorker(stage, "go", { hang: true }, () => "Still here.");
  worker.child.kill("SIGSTOP");
  await server.halt();
  await server.resume();
  await stage.discord.owner.run(stage.entry, "/roundtable stop");
  worker.child.kill("SIGCONT");
  await stage.waitForPost("Stopped by");
  await stage.until("the worker to hang up", () => hanging.state === "aborted");

  await server.halt();
  const said = stage.discord.owner.say(stage.entry, "anyone there?");
  await server.resume();
  await stage.waitForPost("Still here.", { after: said });
  expect([stage.bot.running, worker.running]).toEqual([true, true]);
});

test("a bot that loses its claim to another exits, and does not lead beside it", async (context) => {
  const url = await postgresDatabase(context);
  const stage = await startStage(context, { child: true, config: { database: { url } } });
  const rival = new pg.Client(url);
  await rival.connect();
  context.onTestFinished(() => rival.end());
  const rivalLeads = rival.query("select pg_advisory_lock(hashtext('roundtable'), hashtext('start'))");
  await context.expect
    .poll(() => query(url, `select pid from ${CLAIMS} and not granted`), { timeout: 10_000 })
    .toHaveLength(1);
  await query(url, `select pg_terminate_backend(pid) from ${CLAIMS} and granted limit 1`);
  await rivalLeads;
  const asksAgain = async () => (await query(url, `select pid from ${CLAIMS} and not granted`)).length > 0;
  await stage.until("the bot to notice", async () => (await asksAgain()) || !stage.bot.running);
  stage.discord.owner.say(stage.entry, "hello");

  const { code, stdout, stderr } = await stage.bot.ended;
  expect(stdout).toContain("connection to Postgres was lost");
  expect([code, stderr]).toEqual([1, expect.stringContaining("another roundtable start took over")]);
  expect(await query(url, "select id from inbox where kind = 'message'")).toEqual([]);
});

test("a bot that is stopped while Postgres is down exits cleanly, without waiting for it", async (context) => {
  const server = await ownPostgres(context);
  const url = await server.createDatabase();
  const stage = await startStage(context, { child: true, config: { database: { url } } });
  await server.halt();
  await stage.until(
    "the bot to notice",
    async () => (await stage.metric('roundtable_healthy{check="database"}')) === 0,
  );
  expect((await stage.stop()).code).toBe(0);
});
