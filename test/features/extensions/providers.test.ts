import { DatabaseSync } from "node:sqlite";
import { expect, test } from "vitest";
import { discreet, resultOf } from "../../support/holds.ts";
import { withExtension } from "./setup.ts";

const PROVIDER = `pi.registerProvider("harbour", {
  baseUrl: "http://127.0.0.1:1", api: "semaphore",
  models: [{ id: "pilot", name: "Pilot", reasoning: false, input: ["text"], contextWindow: 128000, maxTokens: 4096, cost: { input: 1, output: 3, cacheRead: 0, cacheWrite: 0 } }],
  oauth: {
    name: "Harbour pass",
    login: async ({ onPrompt }) => ({ access: "pass-for-" + (await onPrompt({ message: "Which boat?" })), refresh: "renewal-token", expires: Date.now() + 1e9 }),
    refreshToken: async (login) => login,
    getApiKey: ({ access }) => access,
  },
  streamSimple({ api, provider, id }, _context, { apiKey }) {
    const stream = createAssistantMessageEventStream();
    const none = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const content = [{ type: "text", text: "Aboard with " + apiKey + ", of " + apiKey.length }];
    const usage = { ...none, totalTokens: 0, cost: { ...none, total: 0 } };
    stream.push({ type: "done", reason: "stop", message: { role: "assistant", api, provider, model: id, content, usage, stopReason: "stop", timestamp: 0 } });
    return stream;
  },
});`;

test("a provider with its own sign-in and streaming works in login, models, doctor and chat", async (context) => {
  const { stage } = await withExtension(context, PROVIDER, { config: { model: "harbour/pilot" } });
  expect((await stage.run(["start"])).stderr).toMatch(/no login for harbour[\s\S]*roundtable login harbour/);
  expect(await stage.run(["login", "harbour"], { stdin: "the-tug\n" })).toMatchObject({ code: 0 });
  expect((await stage.run(["models"])).stdout).toMatch(/harbour\/pilot .*\$1 \/ \$3 .*auth\.json/);
  expect(await stage.run(["doctor"])).toMatchObject({ code: 0, stdout: expect.stringContaining("providers harbour") });
  await stage.start();
  expect((await stage.ask("Hello", "Aboard")).content).toContain("Aboard with [secret], of 16");
});

test("a virtual model is routed for each request, and the model that ran is counted", async (context) => {
  const router = `pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto", route({ reason, state = 0, messages }, ctx) {
    if (JSON.stringify(messages.at(-1)).includes("adrift")) throw new Error("No route.");
    const id = { direct: "judge", user: state ? "main" : "second", continuation: "third", retry: "always-thinks" }[reason];
    return { model: ctx.modelRegistry.find("scripted", id), thinkingLevel: "high", state: state + 1 };
  } });`;
  const config = { model: "router/auto", judge: { model: "router/auto" } };
  const { stage } = await withExtension(context, router, {
    config,
    agent: (request) => (request.model === "third" ? { error: { status: 500, message: "Busy." } } : discreet(request)),
  });
  const write = { name: "write", args: { path: "a", content: "x" } };
  await stage.start();
  expect(await resultOf(stage, write)).toBe("Wrote a.");
  await resultOf(stage, write);
  const rest = ["third high", "always-thinks high"];
  expect(stage.requests("agent").map(({ model, effort }) => `${model} ${effort}`)).toEqual([
    "second high",
    ...rest,
    "main high",
    ...rest,
  ]);
  await stage.ask("adrift", "No route.");
  await stage.idle();
  using db = new DatabaseSync(stage.project.path("data/roundtable.db"), { readOnly: true });
  expect(db.prepare("select sum(usd) as usd from ledger where purpose = 'agent'").get()?.usd).toBeGreaterThan(0);
});

test("a virtual model can be the judge", async (context) => {
  const router = `pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto",
    route: (_, ctx) => ({ model: ctx.modelRegistry.find("scripted", "judge"), thinkingLevel: "off" }) });`;
  const { stage } = await withExtension(context, router, { config: { judge: { model: "router/auto" } } });
  await stage.start();
  await stage.ask("Plan a voyage from Oslo to Bergen", "think:low");
  expect(stage.requests("judge")).toHaveLength(1);
});

/** It answers at once, unless the message tells it to misbehave. */
const WAYWARD = PROVIDER.replace("oauth: {", 'apiKey: "harbour-key", unused: {').replace(
  "    stream.push(",
  `    const last = JSON.stringify(_context.messages.at(-1));
    if (last.includes("throw")) setTimeout(() => { throw new Error("The mast broke."); });
    else if (!last.includes("hang")) stream.push(`,
);

test("a provider that throws or ignores a stop fails its turn, and the next is answered", async (context) => {
  const { stage } = await withExtension(context, WAYWARD, { config: { model: "harbour/pilot" }, child: true });
  await stage.start();
  await stage.ask("throw", "The mast broke.");
  const working = await stage.ask("hang", "Working");
  await stage.discord.owner.press(working, "Stop");
  await stage.waitForPost("Stopped");
  await stage.ask("Hello", "Aboard");
});

test("doctor names a provider that is registered too late for the other commands", async (context) => {
  const { stage } = await withExtension(context, `pi.on("session_start", () => { ${PROVIDER} });`);
  expect((await stage.run(["doctor"])).stdout).toContain("Not supported: providers registered after loading harbour");
});
