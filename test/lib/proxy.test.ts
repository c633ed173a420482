import { expect, onTestFinished, test, vi } from "vitest";
import { loadDotenv } from "../../src/config/dotenv.ts";
import { proxyFor } from "../../src/lib/proxy/route.ts";
import { proxyVariables, readProxies } from "../../src/lib/proxy/settings.ts";
import { Project } from "../support/project.ts";

const via = (url: string, env: NodeJS.ProcessEnv) => proxyFor(readProxies(env), new URL(url))?.host;

test("each scheme has its proxy, lower case wins, and HTTP_PROXY alone serves both", () => {
  const env = { HTTP_PROXY: "plain:1", HTTPS_PROXY: "http://upper:2", https_proxy: " https://lower:3/ " };
  expect([via("http://a.test", env), via("https://a.test", env)]).toEqual(["plain:1", "lower:3"]);
  expect(via("https://a.test", { http_proxy: "plain:1" })).toBe("plain:1");
  expect(via("http://a.test", { HTTPS_PROXY: "secure:1" })).toBeUndefined();
  expect(readProxies({ HTTP_PROXY: " ", NO_PROXY: "a.test" })).toBeUndefined();
});

test.for(["localhost", "LOCALHOST.", "app.localhost", "127.9.8.7", "127.1", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"])(
  "%s is never proxied",
  (host) => {
    expect(via(`http://${host}:8080`, { HTTP_PROXY: "proxy:1" })).toBeUndefined();
  },
);

test.for([
  ["b.test, A.test", "http://x.a.test.", "http://xa.test"],
  [".a.test", "https://a.test", "https://a.test.evil.test"],
  ["*.a.test", "http://x.a.test", "http://localhost.test"],
  ["a.test:443", "https://a.test", "http://a.test"],
  ["10.0.0.0/8 10.0.0.0/99 11.0.0.0/", "http://10.1.2.3", "http://11.1.2.3"],
  ["fd00::/8,[2001:db8::1]:81", "http://[fd00::5]", "http://[2001:db8::1]"],
  ["*:81", "http://a.test:81", "http://a.test"],
])("NO_PROXY=%s exempts %s but not %s", ([no_proxy, exempt, proxied]) => {
  const env = { HTTP_PROXY: "proxy:1", no_proxy };
  expect([via(exempt, env), via(proxied, env)]).toEqual([undefined, "proxy:1"]);
});

test.for([
  "socks5://me:hunter2@proxy:1080",
  "ftp://me:hunter2@proxy",
  "http://me:hunter2@proxy:port",
  "http://me:12/hunter2@proxy",
  "http://me:hunter2%@proxy",
  "http://",
])("%s is refused by the variable's name, without its value", (https_proxy) => {
  expect(() => readProxies({ https_proxy })).toThrow(/^config https_proxy: (?!.*hunter2)/);
});

test("other readers get whole addresses in both cases, with loopback exempt", () => {
  const [proxy, direct] = ["http://me:pw@proxy:1/", "a.test,localhost,127.0.0.1,::1"];
  const variables = proxyVariables(readProxies({ https_proxy: "me:pw@proxy:1", NO_PROXY: "a.test" }));
  expect(variables).toEqual({ HTTPS_PROXY: proxy, https_proxy: proxy, NO_PROXY: direct, no_proxy: direct });
  expect(proxyVariables(readProxies(variables))).toEqual(variables);
});

test("the environment's proxy wins over the one in .env, whatever their case", () => {
  const project = new Project();
  onTestFinished(() => {
    vi.unstubAllEnvs();
    project.remove();
  });
  vi.stubEnv("HTTPS_PROXY", "http://shell:1").stubEnv("https_proxy", undefined);
  project.write(".env", "https_proxy=http://file:1\n");
  loadDotenv(project.path(".env"));
  expect(readProxies(process.env).https.host).toBe("shell:1");
});
