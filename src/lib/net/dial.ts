import { once } from "node:events";
import { connect } from "node:net";
import type { Duplex } from "node:stream";
import { tunnelThrough } from "../proxy/install.ts";
import { bare, portOf } from "../proxy/route.ts";
import { lookupOf, routeTo } from "./addresses.ts";
import { hostnameOf } from "./pinned.ts";

/** A connection to a URL's server, within the rule on private addresses and by way of the proxy settings. */
export async function dial(url: URL, allowRanges: readonly string[]): Promise<Duplex> {
  const { addresses, proxy } = await routeTo(url, allowRanges);
  const port = portOf(url);
  // Only a certificate ties a name to its server, so anything else goes to the address that was checked.
  const isPinned = addresses.length > 0 && (url.protocol !== "https:" || port !== 443);
  if (proxy) return tunnelThrough(proxy, `${isPinned ? hostnameOf(addresses) : url.hostname}:${port}`);
  const socket = connect({ host: bare(url.hostname), port, lookup: lookupOf(addresses) });
  await once(socket, "connect");
  return socket;
}
