// A proxy looks a name up for itself, so the address that was checked need not be the one that it connects to.
// Over HTTPS the certificate ties the name to the server. Plain HTTP has no such tie, so it goes to the checked address.
import dns, { type LookupAddress } from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { isIP } from "node:net";
import { Agent, Dispatcher1Wrapper } from "undici";
import { dispatcherFor, installProxies } from "../../lib/proxy/install.ts";
import { bare, proxyFor } from "../../lib/proxy/route.ts";
import type { Proxies } from "../../lib/proxy/settings.ts";

/** A public address that nothing connects to. It gets a name that only the proxy knows past the package's check. */
const UNKNOWN: LookupAddress[] = [{ address: "192.0.2.1", family: 4 }];
const PRIVATE_NAME = /^[^.]*$|\.(local|localdomain|internal|intranet|private|corp|home|lan|arpa|svc)$/;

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
    if (!addresses && PRIVATE_NAME.test(name)) throw new Error(`${name} is a private name that only the proxy knows.`);
    if (url.protocol === "https:") return fetch(input, init);
    const checked = addresses?.find(({ family }) => family === 4) ?? addresses?.[0];
    if (checked) return fetch(input, { ...init, dispatcher: pinnedTo(checked, url, proxies) } as RequestInit);
    throw new Error(`only the proxy can look ${name} up, so it may be a private address. Use its https:// address.`);
  };
}

/** In a tunnel, because a proxy that forwards a request replaces its Host header. */
function pinnedTo({ address, family }: LookupAddress, url: URL, proxies: Proxies): unknown {
  const target = new URL(url.origin);
  target.hostname = family === 6 ? `[${address}]` : address;
  const proxy = proxyFor(proxies, target);
  const pinned = (proxy ? dispatcherFor(proxy, true) : new Agent()).compose(
    (dispatch) => (request, handler) =>
      dispatch({ ...request, origin: target.origin, headers: { ...request.headers, host: url.host } }, handler),
  );
  // Node's fetch is of an older undici.
  return new Dispatcher1Wrapper(pinned);
}
