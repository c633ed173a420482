import { expect, test } from "vitest";
import { UNMETERED } from "../../src/lib/meter.ts";
import { Secrets } from "../../src/lib/secrets.ts";
import { MINUTE, SECOND } from "../../src/lib/time.ts";
import { ModelCalls } from "../../src/pi/calls.ts";
import { sendUncut } from "../../src/pi/endpoints/ollama-chat.ts";
import { Models } from "../../src/pi/models.ts";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";
import { setUp } from "../features/mcp/setup.ts";
import { watchHttpWaits } from "../support/http-waits.ts";
import { converse } from "./conversation.ts";

const timeoutMs = 15 * MINUTE;
const LONGER = timeoutMs + 5 * SECOND;
const billing = { purpose: "judge", agent: "" } as const;

test.for(["scripted/main", "anthropic/claude-sonnet-5-5", "openai/gpt-6.2-sol", "google/gemini-flash-latest"])(
  "%s is waited for as long as configured, in a turn and for one question",
  async (model, context) => {
    const { say, project } = await converse(context, { model, pi: { retry: { provider: { timeoutMs } } } });
    const waits = watchHttpWaits();
    await say("Hello");
    const calls = new ModelCalls(
      await Models.open(project.path("data/pi"), { readOnly: true }),
      UNMETERED,
      new Secrets(),
    );
    await calls.complete({ model, billing, timeoutMs }, { system: "Answer.", user: "Hello", level: "low" });
    expect(waits(/completions|messages|responses|GenerateContent/)).toEqual([LONGER, LONGER]);
  },
);

test("a transcription, an MCP server and Ollama are waited for as long as their limits", async (context) => {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  server.on("request", (request, response) =>
    response.writeHead(request.url === "/mcp" ? 400 : 200).end('{"text":""}'),
  );
  const waits = watchHttpWaits();
  const to = { provider: "own", model: "m", usdPerMinute: 0, where: "own", address: async () => ({ baseUrl: origin }) };
  const recording = { name: "audio.ogg", bytes: Buffer.from("OggS") };
  await new ModelCalls(undefined, UNMETERED, new Secrets()).transcribe({ billing, timeoutMs }, to, recording);
  await setUp({ s: { url: `${origin}/mcp`, timeout: timeoutMs / SECOND } }).tools();
  expect([waits(/transcriptions/)[0], waits(/mcp/)[0]]).toEqual([LONGER, LONGER]);
  await sendUncut("m", 8192)(`${origin}/ollama`, { method: "POST", body: '{"messages":[]}' });
  expect(waits(/ollama/)[0]).toBeGreaterThan(timeoutMs);
});
