import { expect, it, onTestFinished } from "vitest";
import { parseConfig } from "../../../src/config/parse.ts";
import { checkMcpServer } from "../../../src/features/mcp/feature.ts";
import { explain, Problem } from "../../../src/lib/problem.ts";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { freePort } from "../../support/ports.ts";
import { awkward, isRunning, KEY, reference, setUp } from "./setup.ts";

const check = ({ config }) => checkMcpServer("s", config.mcp.s, config);

async function problemWith(setup) {
  const error = await check(setup).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(Problem);
  return explain(error);
}

it("counts the reference server's tools", async () => {
  expect(await check(setUp({ s: reference }))).toBe("13 tools");
});

it("names the tools that are left out, and ends the server", async () => {
  const setup = setUp({ s: awkward("plain", "odd") });
  expect(await check(setup)).toMatch(/^4 tools; left out.*: odd$/);
  expect(setup.pids().map(isRunning)).toEqual([false]);
});

it("does not start a server that is switched off", async () => {
  const setup = setUp({ s: { ...awkward(), enabled: false } });
  expect(await check(setup)).toBe("switched off");
  expect(setup.pids()).toEqual([]);
});

it("names a command that does not exist", async () => {
  expect(await problemWith(setUp({ s: { command: "no-such-program" } }))).toMatch(/no-such-program.*mcp\.s\.command/);
});

it("quotes a server that exits, without its secrets", async () => {
  const setup = setUp({ s: awkward() });
  setup.project.write("broken", "");
  expect(await problemWith(setup)).toMatch(/The key \[secret\] has expired.*mcp\.s\.env/);
});

it("gives up on a server that never answers, and ends it", async () => {
  const setup = setUp({ s: { ...awkward("hang"), timeout: 5 } });
  expect(await problemWith(setup)).toContain("mcp.s.timeout");
  expect(setup.pids().map(isRunning)).toEqual([false]);
});

it("says that nothing listens at the address", async () => {
  const url = `http://127.0.0.1:${await freePort()}/mcp`;
  expect(await problemWith(setUp({ s: { url } }))).toMatch(/ECONNREFUSED.*mcp\.s\.url/);
});

it("sends the headers as written, and points to them when the server refuses", async () => {
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const seen = [];
  server.on("request", (request, response) => {
    seen.push(request.headers);
    response.writeHead(401).end();
  });
  const headers = { authorization: `Bearer ${KEY}`, "x-note": "!echo $HOME" };
  expect(await problemWith(setUp({ s: { url: origin, headers } }))).toContain("mcp.s.headers");
  expect(seen).toMatchObject([headers]);
});

it.each([
  [{ type: "sse", url: "http://127.0.0.1/sse" }, "streamable HTTP"],
  [{ type: "http", command: "node" }, "Correct type"],
  [{}, "exactly one"],
])("refuses the entry %j in the config", (s, fix) => {
  const errors = [expect.objectContaining({ fix: expect.stringContaining(fix) })];
  expect(() => parseConfig({ model: "test/model", mcp: { s } }, "/")).toThrow(expect.objectContaining({ errors }));
});
