import { flushCompileCache } from "node:module";
import type { Base } from "../base.ts";
import { atMost } from "../lib/async.ts";
import type { Log } from "../lib/log.ts";
import { SECOND } from "../lib/time.ts";
import type { Watched } from "./operations/monitor.ts";

const SHUTDOWN_LIMIT = 9 * SECOND;

/** Resolves at the first SIGTERM or Ctrl-C. Later ones, as npm and the launcher pass on, change nothing. */
export function stopRequested(): Promise<void> {
  return new Promise((resolve) => {
    for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => resolve());
  });
}

/** Keeps a long-running process's errors in its log, where secrets are masked. */
export function logStrayErrors(log: Log): void {
  process.on("unhandledRejection", (error) =>
    log.error({ err: error }, "a promise was rejected and nothing handled it"),
  );
  process.on("uncaughtException", (error) => {
    log.fatal({ err: error }, "crashed");
    process.exit(1);
  });
  // A write past a file size limit must fail as on a full disk. A dependency would end the process on its signal.
  process.on("SIGXFSZ", () => {});
  // Node writes its compile cache at a clean exit, which a killed process never has.
  setTimeout(flushCompileCache, 10 * SECOND).unref();
}

/** Serves health and metrics, if the config asks for them. */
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
