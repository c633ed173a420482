import { json } from "node:stream/consumers";
import { expect, test, vi } from "vitest";
import { listenOnLoopback } from "../../src/testing/common/loopback.ts";
import { converse } from "./conversation.ts";

const LOOK = { toolCalls: [{ name: "look" }] };

test.for([
  ["deepseek/deepseek-v4-pro", 0],
  ["groq/openai/gpt-oss-120b", 0],
  ["openrouter/mistralai/ministral-8b-2512", 1],
] as const)(
  "only a model that may be Mistral's gets an added turn after a held call: %s",
  async ([model, added], context) => {
    const { say, replies, requests } = await converse(context, { model, scripted: [model.split("/")[0]] });
    replies(LOOK);
    await say("Hold", { callTool: async () => ({ text: "Held.", ends: true }) });
    await say("Go ahead");
    expect(
      requests[1].body.messages.filter(({ role, tool_calls }) => role === "assistant" && !tool_calls),
    ).toHaveLength(added);
  },
);

test("Bedrock is still sent the tools when a turn has no calls left", async (context) => {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  const bodies = [];
  server.on("request", async (request, response) => {
    bodies.push(await json(request));
    response.writeHead(400, { "x-amzn-errortype": "ValidationException" }).end('{"message":"Seen."}');
  });
  vi.stubEnv("AWS_BEDROCK_FORCE_HTTP1", "1");
  context.onTestFinished(() => vi.unstubAllEnvs());
  const model = "amazon-bedrock/global.anthropic.claude-sonnet-5-5";
  const { say } = await converse(context, { model, providers: { "amazon-bedrock": { baseUrl: origin } } });
  await say("Sum up", { maxRounds: 0 });
  expect(bodies[0].toolConfig.tools).toMatchObject([{ toolSpec: { name: "look" } }]);
});
