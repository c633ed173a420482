import { setTimeout as sleep } from "node:timers/promises";
import { type Client, Routes } from "discord.js";
import type { Config } from "../../config/schema.ts";
import type { Log } from "../../lib/log.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import type { Store } from "../../store/store.ts";
import { chooseServer, fetchApplication, ownerOf, readsMessages } from "./application.ts";
import { intentDisabled, isRefusal } from "./client.ts";
import { type ServerInfo, serverInfo } from "./server-info.ts";

/** Learns the owner and the server over REST, before a login is spent. It waits for as long as Discord is down. */
export async function findServer(client: Client, config: Config, store: Store, log: Log): Promise<ServerInfo> {
  const memory = serverInfo(store);
  const before = await memory.get();
  const found = await patiently(log, async () => {
    const application = await fetchApplication(client);
    if (!readsMessages(application)) throw intentDisabled();
    // A login that cannot find the gateway destroys its client, so that route has to be answering too.
    const [server] = await Promise.all([
      chooseServer(client, application, config.discord, before?.guild),
      client.rest.get(Routes.gatewayBot()),
    ]);
    return {
      application: application.id,
      bot: application.bot?.id,
      guild: server.id,
      owner: ownerOf(application, config.owner),
    };
  });
  await memory.set(found);
  return found;
}

/** Repeats work that fails for lack of an answer. */
export async function patiently<T>(log: Log, work: () => Promise<T>): Promise<T> {
  for (let pause = SECOND; ; pause = Math.min(pause * 2, 15 * SECOND)) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Problem || isRefusal(error)) throw error;
      log.warn({ err: error }, `Discord cannot be reached; trying again in ${pause / SECOND} s`);
      await sleep(pause);
    }
  }
}
