import { type App, buildApp } from "../app.ts";
import { closeBase, openBase } from "../base.ts";
import type { Config } from "../config/schema.ts";
import { atMost, untilAborted } from "../lib/async.ts";
import { SECOND } from "../lib/time.ts";
import { DiscordBot } from "../surfaces/discord/bot.ts";
import { createClient } from "../surfaces/discord/client.ts";
import { findServer } from "../surfaces/discord/connect.ts";
import { CrashLoopGuard } from "../surfaces/discord/crash-loop.ts";
import { DiscordSurface } from "../surfaces/discord/surface.ts";
import { logStrayErrors, monitor, shutDown } from "./lifetime.ts";

/** Runs the bot until `stop` resolves. Throws when it cannot start, or Discord ends its connection for good. */
export async function runBot(config: Config, stop: Promise<void>): Promise<void> {
  const client = createClient(config.discord);
  const base = await openBase(config, { role: "start", logTo: process.stdout, logLevel: "info" });
  const { log, backend } = base;
  const guard = new CrashLoopGuard(backend.store, log);
  let running: { app: App; bot: DiscordBot } | undefined;
  let ready = false;
  logStrayErrors(log);

  async function run(): Promise<never> {
    const checks = { ready: () => ready, discord: () => running?.bot.connected ?? false };
    await monitor(base, { checks, leads: true });
    const server = await findServer(client, config, backend.store, log);
    const surface = new DiscordSurface(client, config, backend.store, server);
    const app = await buildApp(base, surface);
    const bot = new DiscordBot(client, app, surface, server);
    running = { app, bot };
    await guard.beforeLogin();
    await Promise.race([bot.failed, bot.start()]);
    ready = true;
    return bot.failed;
  }

  try {
    await untilAborted(Promise.race([stop, run()]), backend.deposed);
    await guard.clear();
  } finally {
    ready = false;
    await shutDown(log, async () => {
      await atMost(SECOND / 2, Promise.resolve(running?.bot.stopListening()));
      await running?.app.service.close();
      await atMost(SECOND / 2, client.destroy());
      await closeBase(base);
    });
  }
}
