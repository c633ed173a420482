import { lookup } from "node:dns/promises";
import { isIP, type Server as Listener } from "node:net";
import { networkInterfaces } from "node:os";
import { type PrepareRequestFunctionOpts, type PrepareRequestFunctionResult, RequestError, Server } from "proxy-chain";
import { allows, hostOf, partsOf } from "../../../lib/hosts.ts";
import { lookupOf } from "../../../lib/net/addresses.ts";
import { bare, inRange, proxyFor } from "../../../lib/proxy/route.ts";
import { readProxies } from "../../../lib/proxy/settings.ts";

/** What one command may reach. */
export interface Pass {
  hosts: readonly string[];
  refused(host: string): void;
}

/** Loopback, and the addresses at which clouds give a machine its credentials. */
const THIS_MACHINE =
  "0.0.0.0/8 127.0.0.0/8 169.254.0.0/16 100.100.100.200/32 168.63.129.16/32 192.0.0.192/32 ::/127 fe80::/10 fd00:ec2::/32 fd20:ce::254/128";

/** The sandbox's only way out. Commands share its port, and each is known by a password that ends with the command. */
export function serveProxy(listener: Listener, passes: ReadonlyMap<string, Pass>): () => void {
  const upstream = readProxies(process.env);

  async function route(request: PrepareRequestFunctionOpts): Promise<PrepareRequestFunctionResult> {
    const { password, hostname, port, isHttp } = request;
    const pass = passes.get(password);
    if (!pass) return { requestAuthentication: true };
    const host = hostOf(hostname, port);
    if (!host) throw new RequestError("That is not the name of a host.\n", 400);
    if (!allows(pass.hosts, host, String(port))) {
      pass.refused(host);
      throw new RequestError(`The sandbox may not reach ${host}.\n`, 403);
    }
    const { name } = partsOf(host);
    const proxy = upstream && proxyFor(upstream, new URL(`${isHttp ? "http" : "https"}://${name}:${port}`));
    if (proxy || isIP(bare(name))) return { upstreamProxyUrl: proxy?.href };

    const found = await lookup(name, { all: true }).catch(() => []);
    if (found.length === 0) throw new RequestError(`${name} could not be looked up.\n`, 502);
    // Whoever keeps a name's records chooses its address, so a name alone does not open this machine.
    const addresses = found.filter(
      ({ address }) =>
        /(^|\.)localhost$/.test(name) ||
        !isThisMachine(address) ||
        allows(pass.hosts, isIP(address) === 6 ? `[${address}]` : address, String(port)),
    );
    if (addresses.length === 0)
      throw new RequestError(`${name} leads to the bot's own machine, which the sandbox may not reach.\n`, 403);
    return { dnsLookup: lookupOf(addresses) as NonNullable<PrepareRequestFunctionResult["dnsLookup"]> };
  }

  const proxy = new Server({ authRealm: "sandbox", prepareRequestFunction: route });
  listener.on("connection", (socket) => proxy.server.emit("connection", socket));
  return () => proxy.closeConnections();
}

export function isThisMachine(address: string): boolean {
  const own = Object.values(networkInterfaces()).flatMap((each = []) => each.map(({ address }) => address));
  return [...THIS_MACHINE.split(" "), ...own].some((range) => inRange(address, range));
}
