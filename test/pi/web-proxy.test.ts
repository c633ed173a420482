import dns from "node:dns";
import { syncBuiltinESMExports } from "node:module";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import { readProxies } from "../../src/lib/proxy/settings.ts";
import { fetchThroughProxy } from "../../src/pi/web/through-proxy.ts";
import { openWeb } from "../../src/pi/web/web.ts";
import { type LoopbackProxy, startProxy } from "../support/proxy.ts";
import { type LoopbackWeb, startWeb } from "../support/web.ts";

const { signal } = new AbortController();
/** Set aside for documentation, and not private. Only the test's proxy is ever asked for it. */
const PUBLIC = "203.0.113.7";
let site: LoopbackWeb;
let proxy: LoopbackProxy;

beforeEach(async () => {
  [site, proxy] = await Promise.all([startWeb(), startProxy({ login: "bot:password" })]);
  for (const host of ["search.test", "page.test", "wiki.internal", PUBLIC]) proxy.hosts.set(host, site.origin);
  vi.stubEnv("http_proxy", proxy.url).stubEnv("https_proxy", proxy.url).stubEnv("no_proxy", "elsewhere.test");
});

afterEach(async () => {
  vi.unstubAllEnvs();
  await Promise.all([proxy.close(), site.close()]);
});

async function openTask() {
  const web = await openWeb(parseConfig({ model: "test/model", web: { searxngUrl: "http://search.test" } }, "."));
  onTestFinished(() => web.close());
  return web.forTask();
}

test("a search goes through the proxy, to a server that only the proxy knows", async () => {
  const { text } = await (await openTask()).call("web_search", { query: "tides" }, signal);
  expect(text).toContain("Spring tides");
  expect([...proxy.asked]).toEqual(["GET search.test"]);
});

test("through a proxy a public page is read, and no page whose address is private or unknown", async () => {
  site.route("/away", (_, response) => response.writeHead(302, { location: `${site.origin}/tides` }).end());
  const urls = [
    `http://${PUBLIC}/tides`,
    `http://${PUBLIC}/away`,
    `${site.origin}/tides`,
    "http://page.test/tides",
    "https://wiki.internal/tides",
  ];
  const { text, read } = await (await openTask()).call("fetch_content", { urls }, signal);
  expect(read).toEqual(urls.slice(0, 1));
  expect(text.split(/^## /m).slice(2)).toEqual([
    expect.stringContaining("127.0.0.1 is a private address"),
    expect.stringContaining("127.0.0.1 is a private address"),
    expect.stringContaining("Use its https:// address"),
    expect.stringContaining("wiki.internal is a private name"),
  ]);
  expect([...proxy.asked]).toEqual([`GET ${PUBLIC}`]);
  expect(site.requests).toHaveLength(2);
});

test("for plain HTTP the proxy is given the address that was checked, and not the name", async () => {
  const real = { fetch, lookup: dns.promises.lookup };
  // Node's fetch and the undici package each keep their default dispatcher under one of these.
  const slots = [1, 2].map((version) => Symbol.for(`undici.globalDispatcher.${version}`));
  const dispatchers = Object.fromEntries(slots.map((slot) => [slot, globalThis[slot]]));
  onTestFinished(() => {
    Object.assign(globalThis, dispatchers);
    globalThis.fetch = real.fetch;
    dns.promises.lookup = real.lookup;
    syncBuiltinESMExports();
  });
  dns.promises.lookup = async () => [{ address: PUBLIC, family: 4 }];
  fetchThroughProxy(readProxies(process.env));
  const response = await fetch("http://page.test/tides", { headers: { "user-agent": "reader" } });
  expect(await response.text()).toContain("Spring tides");
  expect([...proxy.asked]).toEqual([`CONNECT ${PUBLIC}:80`]);
  expect(site.requests[0].headers).toMatchObject({ host: "page.test", "user-agent": "reader" });
});
