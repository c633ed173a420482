import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ModelRuntime } from "@earendil-works/pi-coding-agent";
import { expect, onTestFinished, test } from "vitest";
import { ScriptedModel, until } from "../../src/testing/index.ts";

const user = (content) => ({ role: "user", content, timestamp: 0 });
const HELLO = { messages: [user("Hello")] };

async function connect(script) {
  const server = await ScriptedModel.start(script);
  const dir = mkdtempSync(join(tmpdir(), "scripted-model-"));
  const modelsPath = join(dir, "models.json");
  writeFileSync(modelsPath, server.modelsJson([{ id: "main" }]));
  const runtime = await ModelRuntime.create({ modelsPath, authPath: join(dir, "auth.json") });
  onTestFinished(async () => {
    await runtime.dispose();
    await server.close();
    rmSync(dir, { recursive: true });
  });
  const model = runtime.getModel("scripted", "main");
  const complete = (context, options) => runtime.completeSimple(model, context, options);
  return { server, complete, stream: (context) => runtime.streamSimple(model, context) };
}

test("Pi reads the script's reasoning, text and usage, and the script sees the request", async () => {
  const usage = { input: 50, cached: 30, output: 7 };
  const { server, complete } = await connect(({ text }) => ({ reasoning: "Hm.", text: `${text}!`, usage }));
  const answer = await complete({ systemPrompt: "Be brief.", ...HELLO }, { reasoning: "xhigh" });
  await complete(HELLO);

  expect(answer.content).toMatchObject([{ thinking: "Hm." }, { text: "Hello!" }]);
  expect(answer.usage).toMatchObject({ input: 20, cacheRead: 30, output: 7 });
  expect(server.requests).toMatchObject([
    { model: "main", system: "Be brief.", effort: "xhigh", state: "answered" },
    { effort: "none" },
  ]);
});

test("the user's text lasts through a tool round, and the tool's result until the model has spoken", async () => {
  const call = { toolCalls: [{ name: "add", args: { n: 2 } }] };
  const { server, complete } = await connect(({ toolResult }) => toolResult ?? call);
  const tools = [{ name: "add", description: "Adds", parameters: { type: "object" } }];
  const messages = [user("Add"), user("please")];

  const calling = await complete({ tools, messages });
  expect(calling).toMatchObject({ stopReason: "toolUse", content: [{ name: "add", arguments: { n: 2 } }] });
  const result = { role: "toolResult", toolCallId: calling.content[0].id, content: [{ type: "text", text: "4" }] };
  messages.push(calling, { ...result, toolName: "add", isError: false, timestamp: 0 });
  messages.push(await complete({ tools, messages }), user("Again"));
  await complete({ tools, messages });

  expect(server.requests.map(({ tools, text, toolResult }) => [tools, text, toolResult])).toEqual([
    [["add"], "Add\nplease", undefined],
    [["add"], "Add\nplease", "4"],
    [["add"], "Again", undefined],
  ]);
});

test("slow text arrives word by word", async () => {
  const { stream } = await connect(() => ({ text: "one two\n\nthree", delayMs: 5, tokenMs: 5 }));
  const events = await Array.fromAsync(stream(HELLO));
  const deltas = events.filter(({ type }) => type === "text_delta").map(({ delta }) => delta);
  expect(deltas).toEqual(["one ", "two\n\n", "three"]);
});

test("an HTTP error, a wrong key and a script that throws each reach Pi as an error", async () => {
  const { server, complete } = await connect(() => ({ error: { status: 503, message: "Overloaded" } }));
  expect((await complete(HELLO)).errorMessage).toMatch(/503.*Overloaded/);
  expect((await complete(HELLO, { apiKey: "wrong" })).errorMessage).toMatch(/401.*Incorrect API key/);

  server.script = () => {
    throw new Error("Oops");
  };
  expect((await complete(HELLO)).errorMessage).toContain("Oops");
  expect(server.errors).toEqual([new Error("Oops")]);
});

test.for([{ hang: true }, { delayMs: 60_000 }])("a client that gives up on %o is logged as aborted", async (reply) => {
  const { server, complete } = await connect(() => reply);
  const giveUp = new AbortController();
  const answer = complete(HELLO, { signal: giveUp.signal });
  const request = await until("the request", () => server.requests[0]);
  expect(request.state).toBe("open");
  giveUp.abort();
  expect((await answer).stopReason).toBe("aborted");
  await expect.poll(() => request.state).toBe("aborted");
});
