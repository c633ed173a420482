import { flushCompileCache } from "node:module";
import { setFlagsFromString } from "node:v8";
import type { Base } from "../base.ts";
import { INHERITED_ENVIRONMENT } from "../config/load.ts";
import { atMost } from "../lib/async.ts";
import { isInForeignCode } from "../lib/foreign.ts";
import type { Log } from "../lib/log.ts";
import { SECOND } from "../lib/time.ts";
import type { Watched } from "./operations/monitor.ts";
import { flushOutput } from "./output.ts";

const SHUTDOWN_LIMIT = 9 * SECOND;

/** Resolves at the first SIGTERM or Ctrl-C. Later ones, as npm and the launcher pass on, change nothing. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve());
  });
}

/**
 * Runs until a signal or `restart`. After the latter, the same command takes the process over and keeps its id, so a
 * service manager sees no exit.
 */
export async function restartable(
  run: (stop: Promise<void>, restart: Base["restart"]) => Promise<void>,
): Promise<void> {
  const restart = Promise.withResolvers<void>();
  let isStopped = false;
  const stop = stopRequested().then(() => {
    isStopped = true;
  });
  await run(Promise.race([stop, restart.promise]), process.execve && restart.resolve);
  if (isStopped) return;
  await flushOutput();
  process.execve?.(
    process.execPath,
    [process.execPath, ...process.execArgv, ...process.argv.slice(1)],
    INHERITED_ENVIRONMENT,
  );
}

/** Keeps a long-running process's errors in its log, where secrets are masked. */
export function logStrayErrors(log: Log): void {
  process.on("unhandledRejection", (error) => {
    if (!isInForeignCode()) log.error({ err: error }, "a promise was rejected and nothing handled it");
  });
  process.on("uncaughtException", (error) => {
    if (isInForeignCode()) return;
    log.fatal({ err: error }, "crashed");
    process.exit(1);
  });
  // A write past a file size limit must fail as on a full disk. A dependency would end the process on its signal.
  process.on("SIGXFSZ", () => {});
  // Node writes its compile cache at a clean exit, which a killed process never has.
  setTimeout(flushCompileCache, 10 * SECOND).unref();
}

/** Call it once the start has loaded everything: these would slow that, and a change of flags voids the compile cache. */
export function tuneCollector(): void {
  // Collects before the heap has doubled, not at four times its size, which saves over 100 MB under load.
  setFlagsFromString("--heap-growing-percent=60");
  // The young generation is small, and one thread collects it for less CPU than several.
  setFlagsFromString("--no-parallel-scavenge");
}

/** Serves health, metrics and webhooks, if the config asks for them. */
export async function monitor(base: Base, watched: Watched): Promise<void> {
  if (base.config.http.port) await (await import("./operations/monitor.ts")).serveMonitor(base, watched);
}

export function shutDown(log: Log, steps: () => Promise<void>): Promise<void> {
  log.info("shutting down");
  return atMost(
    SHUTDOWN_LIMIT,
    steps().catch((error: unknown) => log.warn({ err: error }, "the shutdown was not clean")),
  );
}
