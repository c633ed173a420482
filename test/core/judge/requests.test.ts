import { mkdtempDisposableSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { expect, type TestContext, test } from "vitest";
import { consult } from "../../../src/core/judge/consult.ts";
import { LEVEL_QUESTION } from "../../../src/core/models/level-question.ts";
import { speakersQuestion } from "../../../src/features/groups/question.ts";
import { UNMETERED } from "../../../src/lib/meter.ts";
import { Secrets } from "../../../src/lib/secrets.ts";
import { ModelCalls } from "../../../src/pi/calls.ts";
import { Models } from "../../../src/pi/models.ts";
import { listenOnLoopback } from "../../../src/testing/common/loopback.ts";
import { type ModelScript, ScriptedModel } from "../../../src/testing/model/scripted-model.ts";
import { anthropicEvents, googleEvents, responsesEvents } from "../../support/wire-formats.ts";

const verdict = { thinking: { level: "high", confidence: 0.8 }, speakers: { cook: 0.9 } };
const text = JSON.stringify(verdict);
const closed = (properties: object) => ({
  type: "object",
  properties,
  required: Object.keys(properties),
  additionalProperties: false,
});
const schema = closed({
  thinking: closed({
    level: { type: "string", enum: ["low", "medium", "high", "xhigh"] },
    confidence: { type: "number" },
  }),
  speakers: closed({ cook: { type: "number" } }),
});

async function judgeWith(context: TestContext, model: string, modelsJson: string) {
  const folder = mkdtempDisposableSync(join(tmpdir(), "roundtable-judge-"));
  context.onTestFinished(folder.remove);
  writeFileSync(join(folder.path, "models.json"), modelsJson);
  const models = await Models.open(folder.path, { readOnly: true });
  const secrets = new Secrets();
  const bench = { models, secrets, calls: new ModelCalls(models, UNMETERED, secrets) };
  const call = { model, timeoutMs: 20_000, billing: { purpose: "judge", agent: "" } } as const;
  const questions = [LEVEL_QUESTION, speakersQuestion([{ name: "cook", role: "Recipes" }])];
  return () => consult(bench, call, { message: "Is this soup vegan?", questions });
}

async function localJudge(context: TestContext, script: ModelScript, entry = {}) {
  const server = await ScriptedModel.start(script);
  context.onTestFinished(() => server.close());
  const modelsJson = server.modelsJson([{ id: "small", reasoning: false, ...entry }]);
  const extras = ["response_format", "reasoning_effort", "chat_template_kwargs"];
  const sent = () => server.requests.map(({ body }) => extras.filter((field) => field in body).join(" "));
  return { server, sent, ask: await judgeWith(context, "scripted/small", modelsJson) };
}

test.for([
  ["anthropic/claude-haiku-5-5", anthropicEvents, (body) => body.output_config.format.schema],
  [
    "anthropic/claude-sonnet-5-5",
    anthropicEvents,
    (body) => body.output_config.effort && body.output_config.format.schema,
  ],
  ["openai/gpt-4o-mini", responsesEvents, (body) => body.text.format.strict && body.text.format.schema],
  ["google/gemini-3.1-flash-lite", googleEvents, (body) => body.generationConfig.responseJsonSchema],
])("%s is given the answer's schema, and no tool", async ([model, events, schemaIn], context) => {
  const { server, origin, close } = await listenOnLoopback();
  context.onTestFinished(close);
  const bodies = [];
  server.on("request", async (request, response) => {
    bodies.push(await json(request));
    const frames = events({ text }, model.split("/")[1]).map(
      (event) => `${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`,
    );
    response.setHeader("content-type", "text/event-stream").end(frames.join(""));
  });
  const providers = { [model.split("/")[0]]: { baseUrl: origin, apiKey: "test-key" } };
  const ask = await judgeWith(context, model, JSON.stringify({ providers }));
  expect(await ask()).toEqual(verdict);
  expect(bodies.map(schemaIn)).toEqual([schema]);
  expect(bodies[0].tools ?? []).toEqual([]);
});

test("a local judge is asked not to think, and has room in a small window in case it does", async (context) => {
  const { server, ask } = await localJudge(context, () => text, { contextWindow: 4096 });
  expect(await ask()).toEqual(verdict);
  const { body } = server.requests[0];
  expect(body.response_format).toEqual({ type: "json_schema", json_schema: { name: "answer", strict: true, schema } });
  expect(body).toMatchObject({ reasoning_effort: "none", chat_template_kwargs: { enable_thinking: false } });
  expect(body.max_completion_tokens ?? body.max_tokens).toBe(1365);
});

test.for([
  ["response_format", 400, "This response_format type is unavailable", "reasoning_effort chat_template_kwargs"],
  ["response_format", 500, "Failed to parse grammar", "reasoning_effort chat_template_kwargs"],
  ["reasoning_effort", 400, 'invalid think value: "none"', "response_format chat_template_kwargs"],
  ["response_format", 422, "Unprocessable", ""],
])("a server that refuses %s with %i %j is refused only once", async ([field, status, message, kept], context) => {
  const { sent, ask } = await localJudge(context, ({ body }) =>
    field in body ? { error: { status, message } } : text,
  );
  expect([await ask(), await ask()]).toEqual([verdict, verdict]);
  expect(sent().slice(1)).toEqual([kept, kept]);
});

test("a failure that has another cause does not cost the judge its schema", async (context) => {
  const priced = { cost: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 } };
  const { server, sent, ask } = await localJudge(context, () => ({ error: { status: 503, message: "down" } }), priced);
  await expect(ask()).rejects.toThrow("down");
  server.script = () => ({ error: { status: 400, message: "no credit" } });
  await expect(ask()).rejects.toThrow("no credit");
  server.script = () => text;
  await ask();
  expect(sent()).toEqual(["response_format", "response_format", "", "response_format"]);
});
