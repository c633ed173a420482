import { Problem, unlessThrown } from "../problem.ts";

export interface Proxies {
  /** For http: and ws: addresses. */
  http?: URL;
  /** For https: and wss: addresses. */
  https: URL;
  /** The entries of NO_PROXY, in lower case. */
  direct: string[];
}

export const PROXY_VARIABLE = /^(https?|no)_proxy$/i;

const LOOPBACK = ["localhost", "127.0.0.1", "::1"];

/** Nothing where no proxy is set. As in curl, the lower-case variable wins. */
export function readProxies(env: NodeJS.ProcessEnv): Proxies | undefined {
  const http = proxyIn(env, "HTTP_PROXY");
  const https = proxyIn(env, "HTTPS_PROXY") ?? http;
  const direct =
    variable(env, "NO_PROXY")
      .value.toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  return https && { http, https, direct };
}

/** The same settings, spelled out for code that reads the variables itself: Bedrock's client, or another program. */
export function proxyVariables({ http, https, direct }: Proxies): Record<string, string> {
  const values = {
    ...(http && { HTTP_PROXY: http.href }),
    HTTPS_PROXY: https.href,
    NO_PROXY: direct.includes("*") ? "*" : [...new Set([...direct, ...LOOPBACK])].join(),
  };
  const inLowerCase = Object.entries(values).map(([name, value]) => [name.toLowerCase(), value]);
  return { ...values, ...Object.fromEntries(inLowerCase) };
}

/** Each proxy's login as it is sent, which an error page may repeat. */
export function proxyLogins(proxies: Proxies | undefined): string[] {
  return [proxies?.http, proxies?.https].flatMap((proxy) =>
    proxy?.username || proxy?.password ? Buffer.from(loginOf(proxy)).toString("base64") : [],
  );
}

function loginOf({ username, password }: URL): string {
  return decodeURIComponent(`${username}:${password}`);
}

function variable(env: NodeJS.ProcessEnv, upper: string): { name: string; value: string } {
  const name = env[upper.toLowerCase()]?.trim() ? upper.toLowerCase() : upper;
  return { name, value: env[name]?.trim() ?? "" };
}

/** No message quotes the value, which may hold a password. */
function proxyIn(env: NodeJS.ProcessEnv, upper: string): URL | undefined {
  const { name, value } = variable(env, upper);
  if (!value) return undefined;
  const url = URL.parse(value.includes("://") ? value : `http://${value}`);
  if (url?.protocol.startsWith("socks")) {
    throw new Problem(
      `config ${name}: a SOCKS proxy is not supported.`,
      "Give the address of an HTTP proxy, such as http://proxy.example.com:3128.",
    );
  }
  if (url && isProxyAddress(url)) return url;
  throw new Problem(
    `config ${name}: it is not the address of a proxy.`,
    "Write it like http://proxy.example.com:3128 or http://user:password@proxy.example.com:3128, with any / ? # or % in the password percent-encoded.",
  );
}

/** A path or a query is a password that ended the address early, or the address of a PAC file. */
function isProxyAddress(url: URL): boolean {
  if (!unlessThrown(() => loginOf(url))) return false;
  return /^https?:$/.test(url.protocol) && url.pathname + url.search + url.hash === "/";
}
