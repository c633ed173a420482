// undici's and Node's own readers of NO_PROXY disagree, and neither knows 127.0.0.0/8 or any other CIDR range.
import { BlockList, isIP } from "node:net";
import type { Proxies } from "./settings.ts";

const THIS_MACHINE = ["localhost", "127.0.0.0/8", "::1", "0.0.0.0", "::"];

/** The proxy that carries requests to an http: or https: address, if any does. */
export function proxyFor({ http, https, direct }: Proxies, url: URL): URL | undefined {
  const secure = url.protocol === "https:";
  const host = bare(url.hostname);
  const port = String(portOf(url));
  if ([...THIS_MACHINE, ...direct].some((entry) => covers(entry, host, port))) return undefined;
  return secure ? https : http;
}

export function portOf({ port, protocol }: URL): number {
  return Number(port || (protocol === "https:" ? 443 : 80));
}

/** A host without the brackets of an IPv6 address or a name's final dot. */
export function bare(hostname: string): string {
  return hostname.replace(/^\[|\]$|\.+$/g, "");
}

function covers(entry: string, host: string, port: string): boolean {
  const [, name = entry, onlyPort = port] = /^(\[.+\]|[^:]+):(\d+)$/.exec(entry) ?? [];
  if (onlyPort !== port) return false;
  if (name === "*") return true;
  if (isIP(host)) return inRange(host, bare(name));
  const domain = bare(name).replace(/^\*?\.?/, "");
  return host === domain || host.endsWith(`.${domain}`);
}

export function inRange(address: string, range: string): boolean {
  const [, network = "", prefix] = /^([^/]+)(?:\/(\d+))?$/.exec(range) ?? [];
  const longest = isIP(network) === 6 ? 128 : 32;
  const bits = Number(prefix ?? longest);
  if (!isIP(network) || bits > longest) return false;
  const list = new BlockList();
  list.addSubnet(network, bits, familyOf(network));
  return list.check(address, familyOf(address));
}

function familyOf(address: string): "ipv4" | "ipv6" {
  return isIP(address) === 6 ? "ipv6" : "ipv4";
}
