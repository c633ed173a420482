// What we rely on and Pi's docs do not promise. A failure here after an upgrade of Pi names the file to look at.
import { validateToolArguments } from "@earendil-works/pi-ai";
import { SessionManager } from "@earendil-works/pi-coding-agent";
import { expect, type TestContext, test } from "vitest";
import { Models } from "../../src/pi/models.ts";
import { COMPACTION } from "../../src/pi/transcript.ts";
import { Project } from "../support/project.ts";

const user = { role: "user", content: "Hello.", timestamp: 0 };

/** The body that Pi would send to a Claude model. Nothing is sent. */
async function bodyFor(context: TestContext, messagesFor, change = {}) {
  const project = new Project();
  context.onTestFinished(() => project.remove());
  const { runtime } = await Models.open(project.dir, {
    readOnly: true,
    logins: { anthropic: { type: "api_key", key: "k" } },
  });
  const model = { ...runtime.getModels("anthropic").find(({ reasoning }) => reasoning), ...change };
  const body = Promise.withResolvers();
  const onPayload = (payload) => {
    body.resolve(payload);
    throw new Error("Only looked at.");
  };
  await runtime.streamSimple(model, { messages: messagesFor(model) }, { onPayload }).result();
  return body.promise;
}

test("an answer with a blank model is sent without its thinking (pi/context.ts)", async (context) => {
  const sent = async (change) => {
    const content = [
      { type: "thinking", thinking: "The code is 8841.", thinkingSignature: "signed" },
      { type: "text", text: "Hi." },
    ];
    const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0, totalTokens: 0 };
    const body = await bodyFor(context, ({ api, provider, id }) => [
      user,
      { role: "assistant", content, api, provider, model: id, usage, stopReason: "stop", timestamp: 0, ...change },
      user,
    ]);
    return JSON.stringify(body.messages);
  };
  expect(await sent({})).toContain("8841");
  expect(await sent({ model: "" })).toContain("Hi.");
  expect(await sent({ model: "" })).not.toMatch(/8841|signed/);
});

test("a window of 0 lifts Pi's reserve, so the answer gets all of maxTokens (pi/calls.ts)", async (context) => {
  const room = async (contextWindow: number) =>
    (await bodyFor(context, () => [user], { contextWindow, maxTokens: 6000 })).max_tokens;
  expect(await room(8192)).toBeLessThanOrEqual(4096);
  expect(await room(0)).toBe(6000);
});

test("a compaction's JSON begins with its type, which is how SQL finds it (pi/transcript.ts)", () => {
  const manager = SessionManager.inMemory("/");
  manager.appendCompaction("So far.", manager.appendMessage(user), 10);
  const matches = manager.getEntries().map((entry) => JSON.stringify(entry).startsWith(COMPACTION.slice(0, -1)));
  expect(matches).toEqual([false, true]);
});

test("an error about arguments quotes their values only after 'Received arguments' (pi/arguments.ts)", () => {
  const parameters = { type: "object", properties: { id: { type: "number" } } };
  const call = { type: "toolCall", id: "1", name: "forget", arguments: { id: "private words" } };
  expect(() => validateToolArguments({ name: "forget", description: "", parameters }, call)).toThrow(
    /^(?:(?!private words).)*\bid\b(?:(?!private words).)*\n\nReceived arguments.*private words/s,
  );
});
