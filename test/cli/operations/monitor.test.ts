import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect } from "vitest";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { test } from "../../support/concurrent.ts";
import { ownPostgres } from "../../support/databases.ts";
import { sendOf } from "../../support/echo.ts";
import { freePort } from "../../support/ports.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { startWorker } from "../../support/workers.ts";

const PATIENTLY = { timeout: 30_000 };

const get = (port: number, path: string) => fetch(`http://127.0.0.1:${port}${path}`);
const metrics = async (port: number) => (await get(port, "/metrics")).text();

async function health(port: number) {
  const response = await get(port, "/healthz");
  return { status: response.status, ...((await response.json()) as object) };
}

/** Runs the image's own health check. */
async function dockerFindsHealthy(port: number): Promise<boolean> {
  const [, command = ""] = /^HEALTHCHECK .*?CMD (.*?)$/ms.exec(readFileSync("Dockerfile", "utf8")) ?? [];
  const env = { PATH: process.env.PATH, HTTP_PORT: String(port) };
  return promisify(execFile)("sh", ["-c", command], { env }).then(
    () => true,
    () => false,
  );
}

test("health follows the gateway, and metrics count turns and model calls", async (context) => {
  const port = await freePort();
  const stage = await startStage(context, { child: true, config: { http: { port } } });
  expect(stage.bot.logs).toContainEqual(expect.objectContaining({ host: "127.0.0.1", port }));
  expect(await health(port)).toEqual({ status: 200, ok: true, database: true, ready: true, discord: true });
  expect(await dockerFindsHealthy(port)).toBe(true);
  expect((await get(port, "/")).status).toBe(404);

  await stage.ask("a private word", "Done.");
  expect((await get(port, "/metrics")).headers.get("content-type")).toContain("text/plain; version=0.0.4");
  const lines = (await metrics(port)).split("\n");
  expect(lines).toEqual(
    expect.arrayContaining([
      "roundtable_turns_total 1",
      "roundtable_inbox_waiting 0",
      'roundtable_model_calls_total{purpose="judge"} 1',
      'roundtable_model_tokens_total{purpose="judge",kind="output"} 20',
      'roundtable_healthy{check="discord"} 1',
      expect.stringMatching(/^process_resident_memory_bytes \d+$/),
    ]),
  );

  stage.discord.gateway.drop({ stayDown: true });
  await context.expect
    .poll(() => health(port), PATIENTLY)
    .toMatchObject({ status: 503, discord: false, database: true });
  expect(await dockerFindsHealthy(port)).toBe(false);
});

test("the bot is not idle while a turn runs or a reply is on its way", async (context) => {
  const [answer, delivery] = [Promise.withResolvers<string>(), Promise.withResolvers<void>()];
  const stage = await startStage(context, { child: true, agent: () => answer.promise });
  await stage.idle();
  stage.discord.owner.say(stage.entry, "Hello");
  await stage.until("the request", () => stage.requests("agent").length);
  expect(await stage.metric("roundtable_idle")).toBe(0);

  stage.discord.inject({ on: sendOf("Late."), heldUntil: delivery.promise });
  answer.resolve("Late.");
  await stage.until("the send", () => stage.discord.requests.some(sendOf("Late.")));
  expect(await stage.metric("roundtable_idle")).toBe(0);
  delivery.resolve();
  await stage.idle();
  expect(stage.posts().at(-1)?.content).toContain("Late.");
});

test("the bot is not idle while it reads a message or answers a command", async (context) => {
  const stage = await startStage(context, { child: true });
  const { discord, entry } = stage;
  const steps = [
    [/^GET \/attachments/, () => discord.owner.say(entry, "Read", { files: [{ name: "a.txt", data: "A" }] })],
    [/^POST \/interactions/, () => discord.owner.run(entry, "/roundtable status")],
  ] as const;
  for (const [on, begin] of steps) {
    await stage.idle();
    const gate = Promise.withResolvers<void>();
    discord.inject({ on, times: 1, heldUntil: gate.promise });
    const begun = begin();
    await stage.until("the request", () => discord.requests.some(({ line }) => on.test(line)));
    expect(await stage.metric("roundtable_idle"), String(on)).toBe(0);
    gate.resolve();
    await begun;
  }
});

test("a port that is taken stops the start, with the fix", async (context) => {
  const taken = await listenOnLoopback();
  context.onTestFinished(taken.close);
  const stage = await createStage(context, { config: { http: { port: Number(new URL(taken.origin).port) } } });
  const { code, stderr } = await stage.run(["start"]);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/http\.port: cannot listen.*\n.*a free port/)]);
});

test("on Postgres, a worker reports on itself alone, and health follows the database", async (context) => {
  const [port, workerPort] = [await freePort(), await freePort()];
  const server = await ownPostgres(context);
  const config = { database: { url: await server.createDatabase() } };
  const stage = await startStage(context, { child: true, config, port });
  const [, onTheSamePort] = await Promise.all([
    startWorker(stage, { HTTP_PORT: String(workerPort) }),
    startWorker(stage, { HTTP_PORT: String(port) }),
  ]);
  expect(onTheSamePort.output).toContain("no health or metrics are served");
  await stage.ask("hello", "Done.");
  expect(await metrics(port)).toContain('roundtable_model_calls_total{purpose="judge"} 1\n');
  expect(await health(workerPort)).toEqual({ status: 200, ok: true, database: true, ready: true });
  expect(await metrics(workerPort)).not.toContain("roundtable_model_calls_total");

  await server.halt();
  const [during, measured] = await Promise.all([health(workerPort), metrics(port)]);
  await server.resume();
  expect(during).toMatchObject({ status: 503, database: false });
  expect(measured).toContain('roundtable_healthy{check="database"} 0');
  await context.expect.poll(() => health(port), PATIENTLY).toMatchObject({ status: 200 });
});

test("a bot on SQLite without a port loads neither Postgres nor metrics code", async (context) => {
  const stage = await createStage(context);
  stage.project.write(
    "watch.js",
    `import { registerHooks } from "node:module";
    registerHooks({ load(url, context, next) {
      const loaded = next(url, context);
      if (/pg_advisory_lock|SCRAM-SHA-256|nodejs_eventloop_lag/.test(String(loaded.source))) console.error("LOADED", url);
      return loaded;
    } });`,
  );
  const env = { NODE_OPTIONS: `--import=${stage.project.path("watch.js")}` };
  const loaded = async () => {
    const bot = stage.spawn(["start"], env);
    await stage.until("the bot to be ready", () => bot.ready);
    return (await bot.end("SIGTERM")).stderr.match(/LOADED/g)?.length ?? 0;
  };
  expect(await loaded()).toBe(0);
  stage.configure({ http: { port: await freePort() } });
  expect(await loaded(), "the watch sees such code when it does load").toBe(1);
});
