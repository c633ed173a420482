import type { LookupAddress } from "node:dns";
import { Agent, type Dispatcher } from "undici";
import { dispatcherFor } from "../proxy/install.ts";
import { proxyFor } from "../proxy/route.ts";
import type { Proxies } from "../proxy/settings.ts";

/** Sends plain HTTP to a checked address. In a tunnel, because a proxy that forwards a request replaces its Host header. */
export function pinnedTo(addresses: LookupAddress[], url: URL, proxies: Proxies): Dispatcher {
  const target = new URL(url.origin);
  target.hostname = hostnameOf(addresses);
  const proxy = proxyFor(proxies, target);
  return (proxy ? dispatcherFor(proxy, true) : new Agent()).compose(
    (dispatch) => (request, handler) =>
      dispatch({ ...request, origin: target.origin, headers: { ...request.headers, host: url.host } }, handler),
  );
}

/** One of the addresses, as a URL has it. Not every proxy has IPv6. */
export function hostnameOf(addresses: LookupAddress[]): string {
  const { address, family } = addresses.find((each) => each.family === 4) ?? addresses[0] ?? {};
  return family === 6 ? `[${address}]` : String(address);
}
