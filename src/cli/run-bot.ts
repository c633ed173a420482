import { type App, buildApp } from "../app.ts";
import { type Base, closeBase, openBase } from "../base.ts";
import { tightenDotenv } from "../config/dotenv.ts";
import type { Config } from "../config/schema.ts";
import { atMost, untilAborted } from "../lib/async.ts";
import type { LogOutput } from "../lib/log.ts";
import { type Clock, SECOND } from "../lib/time.ts";
import type { Timers } from "../lib/timers.ts";
import { DiscordBot } from "../surfaces/discord/bot.ts";
import { createClient } from "../surfaces/discord/client.ts";
import { crashLoopGuard } from "../surfaces/discord/crash-loop.ts";
import { findServer } from "../surfaces/discord/find-server.ts";
import { logLongWaits } from "../surfaces/discord/rate-limits.ts";
import { DiscordSurface } from "../surfaces/discord/surface.ts";
import { shutDown } from "./lifetime.ts";
import type { Watched } from "./operations/monitor.ts";

/** What the bot takes from the process that it runs in. */
export interface Host {
  logTo: LogOutput;
  clock?: Clock;
  timers?: Timers;
  restart?: Base["restart"];
  /** Called once the database is open, with the means to ask how the bot is doing. */
  watch(base: Base, watched: Watched): Promise<void>;
  /** Called once all that a plain chat needs is loaded. */
  loaded?(): void;
}

/** Runs the bot until `stop` resolves. Throws when it cannot start, or Discord ends its connection for good. */
export async function runBot(config: Config, stop: Promise<void>, host: Host): Promise<void> {
  const { logTo, clock, timers } = host;
  const client = createClient(config.discord);
  const base = await openBase(config, { role: "start", logTo, logLevel: "info", clock, timers });
  const { log, backend } = base;
  logLongWaits(client.rest, log);
  const tightened = tightenDotenv(config.projectDir);
  if (tightened) log.warn(tightened);
  const guard = crashLoopGuard(backend.store, log, base.timers);
  let running: { app: App; bot: DiscordBot } | undefined;
  let ready = false;

  async function run(): Promise<never> {
    const checks = { ready: () => ready, discord: () => running?.bot.connected ?? false };
    const isIdle = async (): Promise<boolean> => ready && ((await running?.bot.isIdle()) ?? false);
    await host.watch(base, { checks, isIdle, hooks: () => running?.app.hooks, leads: true });
    const server = await findServer(client, { ...base, store: backend.store });
    const surface = new DiscordSurface(client, config, backend.store, server, base);
    const app = await buildApp({ ...base, restart: host.restart }, surface);
    const bot = new DiscordBot(client, app, surface, server);
    running = { app, bot };
    await guard.beforeLogin();
    await Promise.race([bot.failed, bot.start()]);
    ready = true;
    void base.models.preload(config.model).then(host.loaded);
    return bot.failed;
  }

  try {
    await untilAborted(Promise.race([stop, run()]), backend.deposed);
    await guard.clear();
  } finally {
    ready = false;
    await shutDown(log, async () => {
      await atMost(SECOND / 2, Promise.resolve(running?.bot.stopListening()));
      await Promise.all([running?.app.service.close(), atMost(2 * SECOND, Promise.resolve(running?.bot.answered()))]);
      await atMost(SECOND / 2, client.destroy());
      await closeBase(base);
    });
  }
}
