import { json } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { setUp } from "./setup.ts";

const REVISION = "2026-07-28";
const capabilities = { tools: { listChanged: true } };

/** A server whose tools can change. An older one refuses the stream that would carry the news. */
async function serve({ isOlder = false } = {}) {
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const state = { tools: ["a"], listings: 0, streams: [] };
  server.on("request", async (request, response) => {
    if (request.method !== "POST") return response.writeHead(400).end();
    const { id, method, params } = await json(request);
    const reply = (body, status = 200) =>
      response
        .writeHead(status, { "content-type": "application/json" })
        .end(JSON.stringify({ jsonrpc: "2.0", id, ...body }));
    if (id === undefined) return response.writeHead(202).end();
    if (method === "initialize") {
      const serverInfo = { name: "s", version: "1" };
      if (isOlder) return reply({ result: { protocolVersion: params.protocolVersion, capabilities, serverInfo } });
      return reply({ error: { code: -32022, message: "Unsupported", data: { supported: [REVISION] } } }, 400);
    }
    if (method === "subscriptions/listen") {
      const _meta = { "io.modelcontextprotocol/subscriptionId": id };
      const tell = (method, more) =>
        response.write(`data: ${JSON.stringify({ jsonrpc: "2.0", method, params: { _meta, ...more } })}\n\n`);
      response.writeHead(200, { "content-type": "text/event-stream" });
      state.streams.push({ tell, drop: () => response.destroy() });
      return tell("notifications/subscriptions/acknowledged", { notifications: params.notifications });
    }
    if (method === "tools/list") state.listings++;
    const tools = state.tools.map((name) => ({ name, inputSchema: { type: "object" } }));
    const result =
      method === "tools/list"
        ? { tools, ttlMs: 0, cacheScope: "private" }
        : { supportedVersions: [REVISION], capabilities };
    return reply({ result: { resultType: "complete", ...result } });
  });
  const { names } = setUp({ s: { url: origin } });
  await names();
  const offers = (name) => vi.waitFor(async () => expect(await names()).toContain(`mcp__s__${name}`), 10_000);
  return { state, names, offers };
}

test("after a subscription drops, the change that was missed is found and later ones are heard", async () => {
  const { state, names, offers } = await serve();
  state.streams[0].drop();
  state.tools.push("missed");
  await offers("missed");
  state.tools.push("heard");
  state.streams[1].tell("notifications/tools/list_changed");
  await offers("heard");
  await names();
  expect([state.listings, state.streams.length]).toEqual([3, 2]);
});

test("an older server whose stream cannot be opened is asked for its tools at each turn", async () => {
  const { state, offers } = await serve({ isOlder: true });
  state.tools.push("new");
  await offers("new");
});
