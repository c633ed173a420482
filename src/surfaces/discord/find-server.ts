import { type Client, Routes } from "discord.js";
import type { Core } from "../../core/core.ts";
import { chooseServer, fetchApplication, ownerOf, readsMessages } from "./application.ts";
import { intentDisabled } from "./errors.ts";
import { withRetries } from "./retry.ts";
import { type ServerInfo, serverInfo } from "./server-info.ts";

/** Learns the owner and the server over REST, before a login is spent. It waits for as long as Discord is down. */
export async function findServer(
  client: Client,
  parts: Pick<Core, "config" | "store" | "log" | "timers">,
): Promise<ServerInfo> {
  const { config, store } = parts;
  const memory = serverInfo(store);
  const before = await memory.get();
  const found = await withRetries(parts, async () => {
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
