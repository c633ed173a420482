// A server that an agent has started in its sandbox. The agent wrote its pages, so they reach no more than its commands do.

import type { Core } from "../../core/core.ts";
import type { Turn } from "../../core/records/turn.ts";
import type { Dial } from "../../lib/browser/gate.ts";
import { allows, hostOf } from "../../lib/hosts.ts";
import { dial } from "../../lib/net/dial.ts";
import { portOf } from "../../lib/proxy/route.ts";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]", "0.0.0.0"];

export function isLoopback({ hostname }: URL): boolean {
  return LOOPBACK.includes(hostname);
}

export function isAmong(hosts: readonly string[], url: URL): boolean {
  const host = hostOf(url.hostname, portOf(url));
  return host !== undefined && allows(hosts, host, String(portOf(url)));
}

export async function isInSandbox({ shell }: Core<"workspace">, { conversation }: Turn, url: URL): Promise<boolean> {
  const socket = isLoopback(url) ? await shell?.connect(conversation.scope, portOf(url)) : undefined;
  return socket?.destroy() !== undefined;
}

export async function dialInSandbox({ shell, hosts, config }: Core<"workspace">, turn: Turn): Promise<Dial> {
  const { scope } = turn.conversation;
  const reachable = await hosts.reachableIn(turn.plan.context, scope, true);
  return async (url) => {
    if (isLoopback(url))
      return (
        (await shell?.connect(scope, portOf(url))) ??
        Promise.reject(new Error("nothing in the sandbox listens on that port."))
      );
    if (!isAmong(reachable, url))
      throw new Error("a page of your own server reaches only the hosts that your commands may.");
    return dial(url, config.web.allowRanges);
  };
}
