import { setTimeout as sleep } from "node:timers/promises";
import { type App, buildApp } from "../app.ts";
import { type Base, closeBase, openBase } from "../base.ts";
import type { Config } from "../config/schema.ts";
import { explain } from "../lib/problem.ts";
import { SECOND } from "../lib/time.ts";
import { createClient, identify, tokenRevoked } from "../surfaces/discord/client.ts";
import { logLongWaits } from "../surfaces/discord/rate-limits.ts";
import { type ServerInfo, serverInfo } from "../surfaces/discord/server-info.ts";
import { DiscordSurface } from "../surfaces/discord/surface.ts";
import { logStrayErrors, monitor, shutDown, tuneCollector } from "./lifetime.ts";

/** Takes turns and jobs until `stop` resolves. It never logs in to the gateway, and `start` posts for it. */
export async function runWorker(config: Config, stop: Promise<void>, restart: Base["restart"]): Promise<void> {
  const base = await openBase(config, { role: "worker", logTo: process.stdout, logLevel: "info" });
  const { log, backend } = base;
  let app: App | undefined;
  let ready = false;
  logStrayErrors(log);

  async function run(): Promise<never> {
    const client = createClient(config.discord);
    logLongWaits(client.rest, log);
    const revoked = tokenRevoked(client);
    const server = await learnServer(base);
    identify(client, server);
    app = await buildApp({ ...base, restart }, new DiscordSurface(client, config, backend.store, server, base));
    await app.service.work();
    ready = true;
    void base.models.preload(config.model).then(tuneCollector);
    // A worker that shares the bot's machine and config finds the port taken, and can work all the same.
    await monitor(base, { checks: { ready: () => ready }, leads: false }).catch((error: unknown) =>
      log.warn(`no health or metrics are served: ${explain(error)}`),
    );
    log.info("ready");
    return revoked;
  }

  try {
    await Promise.race([stop, run()]);
  } finally {
    ready = false;
    await shutDown(log, async () => {
      await app?.service.close();
      await closeBase(base);
    });
  }
}

/** Only `start` asks Discord which server and owner this is. */
async function learnServer({ backend, log }: Base): Promise<ServerInfo> {
  const memory = serverInfo(backend.store);
  let server = await memory.get();
  if (!server) log.info("waiting for the first roundtable start on this database");
  while (!server) {
    await sleep(SECOND);
    server = await memory.get();
  }
  return server;
}
