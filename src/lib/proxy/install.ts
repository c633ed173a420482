// `installProxies` changes this thread's defaults, because few of the clients take an agent.
import http, { type ClientRequest, type RequestOptions } from "node:http";
import https from "node:https";
import type { Duplex } from "node:stream";
import { HttpsProxyAgent } from "https-proxy-agent";
import { Agent, type Dispatcher, Pool, ProxyAgent, setGlobalDispatcher } from "undici";
import { explain } from "../problem.ts";
import { proxyFor } from "./route.ts";
import { type Proxies, proxyLogins } from "./settings.ts";

/** Sends fetch, WebSocket, discord.js's requests and its gateway through the proxies. */
export function installProxies(proxies: Proxies): void {
  const factory = (origin: string | URL, options: object): Dispatcher => {
    const proxy = proxyFor(proxies, new URL(origin));
    return proxy ? dispatcherFor(proxy) : new Pool(origin, options);
  };
  setGlobalDispatcher(new Agent({ factory }));
  proxyWebSockets(http, "http:", proxies);
  proxyWebSockets(https, "https:", proxies);
}

/** Plain HTTP is forwarded unless `proxyTunnel` is set, since many proxies allow tunnels to port 443 only. */
export function dispatcherFor(proxy: URL, proxyTunnel = false): Dispatcher {
  return new ProxyAgent({ uri: proxy.href, proxyTunnel, clientFactory: tunnelOpener });
}

/** A connection to `host:port` by way of a proxy. */
export async function tunnelThrough(proxy: URL, target: string): Promise<Duplex> {
  const [login] = proxyLogins({ https: proxy, direct: [] });
  const headers = { host: target, ...(login && { "proxy-authorization": `Basic ${login}` }) };
  const opener = tunnelOpener(proxy, {});
  try {
    return (await opener.connect({ origin: proxy.origin, path: target, headers })).socket;
  } finally {
    void opener.close();
  }
}

/** undici's errors would not say that the proxy is at fault, or what to check. */
function tunnelOpener(proxy: URL, options: object): Dispatcher {
  const pool = new Pool(proxy.origin, options);
  const open = pool.connect.bind(pool);
  async function connect(request: Dispatcher.ConnectOptions): Promise<Dispatcher.ConnectData> {
    const tunnel = await open(request).catch((error: unknown) => {
      const reason = (error as NodeJS.ErrnoException).code ?? explain(error);
      throw new Error(`the proxy ${proxy.host} does not answer (${reason}); check HTTPS_PROXY and HTTP_PROXY`);
    });
    if (tunnel.statusCode === 200) return tunnel;
    tunnel.socket.on("error", () => {}).destroy();
    const fix =
      tunnel.statusCode === 407
        ? "check the user name and password in HTTPS_PROXY and HTTP_PROXY"
        : "allow it there, or add it to NO_PROXY";
    throw new Error(`the proxy ${proxy.host} answered ${tunnel.statusCode} for ${request.path}; ${fix}`);
  }
  return Object.assign(pool, { connect });
}

/** discord.js gives `ws` no agent, and `ws` then opens a socket of its own, past the global agent. */
function proxyWebSockets(client: Pick<typeof http, "request">, protocol: string, proxies: Proxies): void {
  const request = client.request as (...args: unknown[]) => ClientRequest;
  client.request = (first: unknown, ...rest: unknown[]) => {
    const { agent, createConnection, host, port } = first as RequestOptions;
    if (agent || !createConnection || !host) return request(first, ...rest);
    const proxy = proxyFor(proxies, new URL(`${protocol}//${host.includes(":") ? `[${host}]` : host}:${port ?? ""}`));
    return request(proxy ? { ...(first as RequestOptions), agent: new HttpsProxyAgent(proxy) } : first, ...rest);
  };
}
