import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { DatabaseSync } from "node:sqlite";
import { pino } from "pino";
import { expect, test } from "vitest";
import { realTimers } from "../../../src/lib/timers.ts";
import { createClient } from "../../../src/surfaces/discord/client.ts";
import { withRetries } from "../../../src/surfaces/discord/retry.ts";

const parts = { log: pino({ enabled: false }), timers: realTimers };

test.for<[string, () => unknown]>([
  ["a TypeError", () => JSON.parse("null").id],
  ["a RangeError", () => new Date(Number.NaN).toISOString()],
  ["a SyntaxError", () => JSON.parse("{")],
  ["a wrong query", () => new DatabaseSync(":memory:").exec("select nothing from nowhere")],
])("%s is no outage, and is not tried again", async ([, fail]) => {
  const work = [fail, () => "tried again"];
  await expect(withRetries(parts, async () => work.shift()?.())).rejects.toThrow();
});

const answer =
  (type: string, body: string): RequestListener =>
  (_, response) =>
    response.writeHead(200, { "content-type": type }).end(body);

test.for<[string, RequestListener]>([
  ["a reset connection", (request) => request.socket.destroy()],
  ["half an answer", answer("application/json", '[{"id":')],
  ["a proxy's page", answer("text/html", "<p>Try later")],
])("%s is an outage, for a read and for an upload", async ([, fault], context) => {
  let requests = 0;
  const server = createServer((...call) => (requests++ % 2 ? answer("application/json", "[1]") : fault)(...call));
  await once(server.listen(0, "127.0.0.1"), "listening");
  context.onTestFinished(() => server.close().closeAllConnections());
  const { rest } = createClient({ token: "t", apiUrl: `http://127.0.0.1:${(server.address() as AddressInfo).port}` });
  const files = [{ name: "a.txt", data: "A" }];
  for (const request of [() => rest.get("/a"), () => rest.post("/a", { files })]) {
    expect(await withRetries(parts, request, 1)).toEqual([1]);
  }
});
