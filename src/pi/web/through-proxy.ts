// A proxy looks a name up for itself, so the address that was checked need not be the one that it connects to.
// Over HTTPS the certificate ties the name to the server. Plain HTTP has no such tie, so it goes to the checked address.
import dns, { type LookupAddress } from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { isIP } from "node:net";
import { Dispatcher1Wrapper } from "undici";
import { requirePublicName } from "../../lib/net/addresses.ts";
import { pinnedTo } from "../../lib/net/pinned.ts";
import { installProxies } from "../../lib/proxy/install.ts";
import { bare, proxyFor } from "../../lib/proxy/route.ts";
import type { Proxies } from "../../lib/proxy/settings.ts";

/** A public address that nothing connects to. It gets a name that only the proxy knows past the package's check. */
const UNKNOWN: LookupAddress[] = [{ address: "192.0.2.1", family: 4 }];

/** Call it after `pinLookups`, in the same thread. `searchOrigin` is the user's own server, which is trusted. */
export function fetchThroughProxy(proxies: Proxies, searchOrigin?: string): void {
  installProxies(proxies);
  const { lookup } = dns.promises;
  const addressesOf = (name: string): Promise<LookupAddress[] | undefined> =>
    lookup(name, { all: true }).catch(() => undefined);
  Object.assign(dns.promises, { lookup: async (name: string) => (await addressesOf(name)) ?? UNKNOWN });
  syncBuiltinESMExports();

  const { fetch } = globalThis;
  globalThis.fetch = async (input, init) => {
    const url = new URL(input instanceof Request ? input.url : input);
    const name = bare(url.hostname);
    if (!proxyFor(proxies, url) || isIP(name) || url.origin === searchOrigin) return fetch(input, init);
    const addresses = await addressesOf(name);
    if (!addresses) requirePublicName(name, url.protocol);
    if (!addresses || url.protocol === "https:") return fetch(input, init);
    // Node's fetch is of an older undici.
    const dispatcher: unknown = new Dispatcher1Wrapper(pinnedTo(addresses, url, proxies));
    return fetch(input, { ...init, dispatcher } as RequestInit);
  };
}
