import { afterEach, expect, test, vi } from "vitest";
import { reference, setUp } from "./setup.ts";

afterEach(() => vi.unstubAllEnvs());

async function variablesOfServer(proxy: string, env = {}) {
  vi.stubEnv("http_proxy", proxy).stubEnv("https_proxy", proxy);
  const { call } = setUp({ ref: { ...reference, env } });
  return JSON.parse((await call("mcp__ref__get_env")).text);
}

test("a stdio server inherits the proxy, unless that has a login or the server has settings of its own", async () => {
  const proxy = "http://127.0.0.1:9/";
  expect(await variablesOfServer(proxy)).toMatchObject({
    HTTPS_PROXY: proxy,
    no_proxy: expect.stringContaining("localhost"),
    NODE_USE_ENV_PROXY: "1",
  });
  expect(await variablesOfServer("http://bot:password@127.0.0.1:9")).not.toHaveProperty("HTTPS_PROXY");
  expect(await variablesOfServer(proxy, { NO_PROXY: "*" })).not.toHaveProperty("HTTPS_PROXY");
});
