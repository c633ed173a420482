import { expect, type TestContext } from "vitest";
import { test } from "../../support/concurrent.ts";
import { addProviders, type WireBody } from "../../support/providers.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { talk } from "../../support/talk.ts";

async function setUp(context: TestContext, { child = false } = {}) {
  const stage = await createStage(context, { child });
  // As the catalogue has them, neither of these could turn thinking off.
  const azure = { modelOverrides: { "gpt-5.5": { thinkingLevelMap: { off: "none" } } } };
  const models = [{ id: "gemini-2.5-flash", api: "google-vertex", reasoning: true }];
  const providers = await addProviders(context, stage, { azure, "google-vertex": { models } });
  await stage.start();
  const { command, say } = talk(stage);
  /** The requests of one turn. */
  async function turn(text = "hello"): Promise<WireBody[]> {
    await say(text);
    return [...providers.bodies.splice(0), ...stage.model.requests.splice(0).flatMap(bodyOfAgent)];
  }
  return { stage, providers, command, turn };
}

const bodyOfAgent = ({ model, body }) => (model === "judge" ? [] : [body]);

/** Every setting of a body that concerns thinking. */
function thinkingOf(body: WireBody) {
  const settings = Object.entries({ ...body, ...body.generationConfig });
  const efforts = (body.messages ?? body.input ?? []).flatMap(
    (item) => (item.output_config ?? item.reasoning)?.effort ?? [],
  );
  return {
    ...Object.fromEntries(settings.filter(([key]) => /thinking|reasoning|output_config/i.test(key))),
    ...(efforts.length > 0 && { inMessages: efforts.at(-1) }),
  };
}

const like = (fields) => expect.objectContaining(fields);
const responsesAt = (effort) => ({ reasoning: like({ effort }) });
const geminiBudgets = {
  off: { thinkingConfig: { thinkingBudget: 0 } },
  high: { thinkingConfig: { includeThoughts: true, thinkingBudget: 24_576 } },
  default: {},
};
const SENT = {
  "anthropic/claude-haiku-4-5": {
    high: { thinking: like({ type: "enabled", budget_tokens: 16_384 }) },
    min: { thinking: like({ type: "enabled", budget_tokens: 1024 }) },
    off: { thinking: { type: "disabled" } },
    default: {},
  },
  "anthropic/claude-sonnet-5-5": {
    min: like({ thinking: like({ type: "adaptive" }), inMessages: "low" }),
    max: like({ thinking: like({ type: "adaptive" }), inMessages: "max" }),
  },
  "anthropic/claude-haiku-5-5": {
    high: like({ inMessages: "high" }),
    off: { thinking: { type: "disabled" } },
    default: {},
  },
  "openai/gpt-5.5": { max: responsesAt("xhigh"), min: responsesAt("low"), off: responsesAt("none"), default: {} },
  "openai/gpt-6-sol": { high: like({ inMessages: "high" }), off: responsesAt("none"), default: {} },
  "azure/gpt-5.5": { high: responsesAt("high"), off: responsesAt("none"), default: {} },
  "google/gemini-2.5-flash": geminiBudgets,
  "google-vertex/gemini-2.5-flash": geminiBudgets,
  "google/gemini-3.5-flash": { min: { thinkingConfig: like({ thinkingLevel: "MINIMAL" }) } },
  "scripted/main": { high: { reasoning_effort: "high" }, off: { reasoning_effort: "none" }, default: {} },
};

test("each API is told the level, told not to think, or told nothing about thinking", async (context) => {
  // The bundle loads each API's code on first use.
  const { command, turn } = await setUp(context, { child: true });
  for (const [model, levels] of Object.entries(SENT)) {
    expect(await command("/model", { model })).toContain(`runs on ${model}`);
    for (const [level, sent] of Object.entries(levels)) {
      await command("/effort", { level });
      context.expect.soft((await turn()).map(thinkingOf), `${model} at ${level}`).toEqual([sent]);
    }
  }
});

const forcedGemini = { functionCallingConfig: { mode: "ANY", allowedFunctionNames: ["think"] } };
const FORCED = {
  "anthropic/claude-haiku-4-5": { type: "tool", name: "think" },
  "openai/gpt-5.5": { type: "function", name: "think" },
  "azure/gpt-5.5": { type: "function", name: "think" },
  "google/gemini-2.5-flash": forcedGemini,
  "google-vertex/gemini-2.5-flash": forcedGemini,
  "scripted/main": { type: "function", function: { name: "think" } },
};

test("each API is forced to call think on a turn's first request only, with native thinking off", async (context) => {
  const { stage, providers, command, turn } = await setUp(context);
  const forcing = (body) => {
    const choice = body.tool_choice ?? body.toolConfig;
    return JSON.stringify(choice)?.includes("think") ? choice : undefined;
  };
  await command("/external-thinking on");
  for (const [model, forced] of Object.entries(FORCED)) {
    const call = { name: "think", args: { thought: `Pondering on ${model}.` } };
    providers.script = (body) => (forcing(body) ? { call } : { text: "Done." });
    stage.agent = ({ body }) => (forcing(body) ? { toolCalls: [call] } : "Done.");
    await command("/model", { model });
    const bodies = await turn();
    expect(bodies.map(forcing), model).toEqual([forced, undefined]);
    expect(bodies.map(thinkingOf), model).toEqual([SENT[model].off, SENT[model].off]);
    await stage.waitForPost(`-# Pondering on ${model}.`);
  }
});

test("fast mode asks only OpenAI and Azure for priority", async (context) => {
  const { command, turn } = await setUp(context);
  await command("/fast");
  const tiers = {};
  for (const model of Object.keys(FORCED)) {
    await command("/model", { model });
    tiers[model] = (await turn())[0].service_tier;
  }
  expect(tiers).toEqual({ "openai/gpt-5.5": "priority", "azure/gpt-5.5": "priority" });
});

/** A body as its settings and its messages, in the bytes that were sent, but for the cache marks that move along. */
function partsOf({ messages, input, contents, ...settings }: WireBody) {
  const unmarked = (key, value) => {
    if (key === "content" && typeof value === "string") return [{ type: "text", text: value }];
    return key === "cache_control" ? undefined : value;
  };
  const items = (messages ?? input ?? contents).map((item) => JSON.stringify(item, unmarked));
  return { settings: JSON.stringify(settings), items };
}

test("on each API a request starts with the whole of the one before, across turns and a restart", async (context) => {
  const models = [
    "anthropic/claude-sonnet-5-5",
    "anthropic/claude-haiku-4-5",
    "openai/gpt-6-sol",
    "google/gemini-2.5-flash",
    "scripted/main",
  ];
  const agents = models.map((model, index) => ({ name: `on-${index}`, displayName: `On ${index}`, prompt: "", model }));
  const stage = await createStage(context, { config: { agents } });
  const providers = await addProviders(context, stage);
  async function round(text: string) {
    const bodies: WireBody[] = [];
    for (const { name, model } of agents) {
      const channel = await stage.until(`#${name}`, () => stage.discord.channels.find((each) => each.name === name));
      await talk(stage, channel).say(text);
      bodies.push(model === "scripted/main" ? stage.requests("agent").at(-1)?.body : providers.bodies.at(-1));
    }
    return bodies.map(partsOf);
  }

  await stage.start();
  const rounds = [await round("one"), await round("two")];
  await stage.restart();
  rounds.push(await round("three"));
  for (const [index, model] of models.entries()) {
    const [first, second, third] = rounds.map((parts) => parts[index]);
    expect([second.settings, third.settings], model).toEqual([first.settings, first.settings]);
    expect(second.items.slice(0, first.items.length), model).toEqual(first.items);
    expect(third.items.slice(0, second.items.length), model).toEqual(second.items);
    expect(third.items.length).toBeGreaterThan(second.items.length);
  }
});

test("a person's memories follow their message, within Anthropic's cache mark, and are not sent a second time", async (context) => {
  const { stage, command, turn } = await setUp(context);
  const remember = { name: "memory_add", args: { text: "Keeps bees.", kind: "core" } };
  stage.agent = ({ toolResult }) => (toolResult ? "Noted." : { toolCalls: [remember] });
  await turn("I keep bees");
  await command("/model", { model: "anthropic/claude-sonnet-5-5" });
  const [{ messages }] = await turn("what now?");
  const [words, memories] = messages.findLast(({ role }) => role === "user").content;
  expect(words.text).toContain("what now?");
  expect(memories).toMatchObject({ text: expect.stringContaining("Keeps bees."), cache_control: { ttl: "1h" } });
  const [next] = await turn("and then?");
  expect(JSON.stringify(next.messages).match(/<rt:memory/g)).toHaveLength(1);
});

test("with every built-in feature on, the coordinator's first request is at most 14,000 bytes", async (context) => {
  const stage = await startStage(context);
  await stage.ask("hello", "Done.");
  expect(Buffer.byteLength(JSON.stringify(stage.requests("agent")[0].body))).toBeLessThanOrEqual(14_000);
});
