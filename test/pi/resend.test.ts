import { expect, it, onTestFinished } from "vitest";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";
import { newcomer } from "../support/newcomer.ts";

/** Answers every chat request with a call of ping and a verdict, and then drops whatever comes on that connection. */
async function serverThatCloses({ answers = true } = {}) {
  const { server, origin, close } = await listenOnLoopback();
  onTestFinished(close);
  const spent = new WeakSet();
  const seen = { dropped: 0 };
  server.on("request", async (request, response) => {
    const body = Buffer.concat(await request.toArray()).toString();
    if (spent.has(request.socket) || (body && !answers)) {
      seen.dropped++;
      return request.socket.destroy();
    }
    spent.add(request.socket);
    if (!body) return response.end(JSON.stringify({ data: [{ id: "main", max_model_len: 16_384 }] }));
    const verdict = { thinking: { level: "low", confidence: 1 }, goAhead: { answer: "yes", confidence: 1 } };
    const call = { index: 0, id: "a", type: "function", function: { name: "ping", arguments: "{}" } };
    const isPing = body.includes('"ping"');
    const delta = isPing
      ? { tool_calls: [call] }
      : { content: body.includes('"tools"') ? "Hi." : JSON.stringify(verdict) };
    const chunk = { choices: [{ index: 0, delta, finish_reason: isPing ? "tool_calls" : "stop" }] };
    response.setHeader("content-type", "text/event-stream").end(`data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n`);
  });
  const user = await newcomer();
  const models = [{ id: "main", reasoning: true }];
  const local = { baseUrl: `${origin}/v1`, api: "openai-completions", apiKey: "none", models };
  user.project.write("data/pi/models.json", JSON.stringify({ providers: { local } }));
  user.project.writeConfig({ model: "local/main", pi: { retry: { enabled: false } } });
  return { ...user, seen };
}

it("doctor --live and a turn send a request again when the server has closed its connection", async () => {
  const { run, seen } = await serverThatCloses();
  const { stdout } = await run(["doctor", "--live"]);
  expect(stdout).toMatch(/✓ live local\/main.*\n✓ live judge local\/main.*\n! judge test: .* failed at reply 1 /);
  expect(seen.dropped).toBeGreaterThan(0);

  seen.dropped = 0;
  const { output } = await run(["chat"], { stdin: "Hello\n" });
  expect(output).toContain("Hi.");
  expect(output).not.toContain("the judge failed");
  expect(seen.dropped).toBeGreaterThan(0);
});

it("a server that drops every request is reported", async () => {
  const { run } = await serverThatCloses({ answers: false });
  expect((await run(["doctor", "--live"])).stdout).toMatch(/✗ live local\/main.*✗ live judge local\/main/s);
});
