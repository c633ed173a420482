// The rule on private addresses, for connections that the bot opens on an agent's word. The ranges are those that
// pi-web-access refuses for web_read; it exports no way to ask.
import dns, { type LookupAddress } from "node:dns";
import { isIP, type LookupFunction } from "node:net";
import { explain, Problem } from "../problem.ts";
import { bare, inRange, proxyFor } from "../proxy/route.ts";
import { readProxies } from "../proxy/settings.ts";

/** How a URL is reached, once it has passed the rule on private addresses. */
export interface Route {
  url: URL;
  /** Connect only to these: a second look-up may give others. A name that is left to the proxy has none. */
  addresses: LookupAddress[];
  proxy?: URL;
}

const PRIVATE_RANGES = `0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16
  198.18.0.0/15 224.0.0.0/3 ::/127 fc00::/7 fe80::/10`.split(/\s+/);
const PRIVATE_NAME = /^[^.]*$|\.(local|localdomain|internal|intranet|private|corp|home|lan|arpa|svc)$/;

/** An IPv4 address counts the same when it is written as IPv6. */
export function isPrivateAddress(address: string, allowRanges: readonly string[]): boolean {
  const isIn = (range: string): boolean => inRange(address, range);
  // Node takes ::/0 to hold every IPv4 address too.
  const allowed = allowRanges.filter((range) => isIP(address) === 6 || !range.includes(":"));
  return PRIVATE_RANGES.some(isIn) && !allowed.some(isIn);
}

/** Throws unless a proxy may be asked for a name that only it can look up. */
export function requirePublicName(name: string, protocol: string): void {
  if (PRIVATE_NAME.test(name)) throw new Error(`${name} is a private name that only the proxy knows.`);
  if (protocol !== "https:")
    throw new Error(`only the proxy can look ${name} up, so it may be a private address. Use its https:// address.`);
}

/** Throws if the URL's host has a private address. */
export async function routeTo(url: URL, allowRanges: readonly string[]): Promise<Route> {
  const proxies = readProxies(process.env);
  const proxy = proxies && proxyFor(proxies, url);
  const name = bare(url.hostname);
  if (/(^|\.)localhost$/.test(name)) {
    throw new Problem(
      "localhost is a private address.",
      'To allow it, write 127.0.0.1 instead, and add "127.0.0.1/32" to web.allowRanges.',
    );
  }
  const addresses = await dns.promises.lookup(name, { all: true }).catch((cause: unknown) => {
    if (!proxy) throw new Problem(`${name} cannot be looked up: ${explain(cause)}.`, "Check the link.", { cause });
    requirePublicName(name, url.protocol);
    return [];
  });
  const { address, family } = addresses.find((each) => isPrivateAddress(each.address, allowRanges)) ?? {};
  if (!address) return { url, addresses, proxy };
  throw new Problem(
    `${address} is a private address.`,
    `To allow it, add "${address}/${family === 6 ? 128 : 32}" to web.allowRanges.`,
  );
}

/** For a socket, in place of a look-up of its own. */
export function lookupOf(addresses: LookupAddress[]): LookupFunction {
  return (_, { all }, done) =>
    all ? done(null, addresses) : done(null, addresses[0]?.address ?? "", addresses[0]?.family);
}
