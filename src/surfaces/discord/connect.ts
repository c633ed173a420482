import { type Client, Routes } from "discord.js";
import type { Core } from "../../core/core.ts";
import { Problem } from "../../lib/problem.ts";
import { SECOND } from "../../lib/time.ts";
import { sleep } from "../../lib/timers.ts";
import { chooseServer, fetchApplication, ownerOf, readsMessages } from "./application.ts";
import { intentDisabled, isRefusal } from "./client.ts";
import { type ServerInfo, serverInfo } from "./server-info.ts";

/** Learns the owner and the server over REST, before a login is spent. It waits for as long as Discord is down. */
export async function findServer(
  client: Client,
  parts: Pick<Core, "config" | "store" | "log" | "timers">,
): Promise<ServerInfo> {
  const { config, store } = parts;
  const memory = serverInfo(store);
  const before = await memory.get();
  const found = await patiently(parts, async () => {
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
export async function patiently<T>({ log, timers }: Pick<Core, "log" | "timers">, work: () => Promise<T>): Promise<T> {
  for (let pause = SECOND; ; pause = Math.min(pause * 2, 15 * SECOND)) {
    try {
      return await work();
    } catch (error) {
      if (error instanceof Problem || isRefusal(error)) throw error;
      log.warn({ err: error }, `Discord cannot be reached; trying again in ${pause / SECOND} s`);
      await sleep(timers, pause);
    }
  }
}
