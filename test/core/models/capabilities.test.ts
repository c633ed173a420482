import { expect, test } from "vitest";
import { fastApplies, whyNotAloud } from "../../../src/core/models/capabilities.ts";
import type { Agent } from "../../../src/core/team/member.ts";
import { splitRef } from "../../../src/lib/model-ref.ts";
import { CATALOGUE, model } from "./models.ts";

const agent = { name: "scout" } as Agent;

test.for([
  ["openai/gpt-5", true],
  ["openai/gpt-10.1-mini", true],
  ["openai-codex/gpt-6-sol", true],
  ["azure/gpt-5.5", true],
  ["openai/gpt-4o", false],
  ["openai/gpt-oss-120b", false],
  ["openai/o5", false],
  ["azure/gpt-35-turbo", false],
  ["openrouter/gpt-5", false],
])("whether fast mode applies to %s is %s", ([ref, applies]) => {
  const [provider, id] = splitRef(ref);
  expect(fastApplies({ provider, id })).toBe(applies);
});

test("visible thinking works on six APIs of the catalogue, and on no other", () => {
  const fitting = CATALOGUE.filter((each) => !whyNotAloud(agent, { ...each, levels: ["off"] }));
  const apis = new Set(fitting.map(({ api }) => api));
  expect([...apis].sort()).toEqual([
    "anthropic-messages",
    "azure-openai-responses",
    "google-generative-ai",
    "google-vertex",
    "openai-completions",
    "openai-responses",
  ]);
});

test("a refusal of visible thinking gives its reason", () => {
  const haiku = model("anthropic/claude-haiku-4-5");
  expect(whyNotAloud(agent, model("openai-codex/gpt-6-sol"))).toContain("Codex");
  expect(whyNotAloud(agent, model("anthropic/claude-sonnet-5-5"))).toContain("cannot turn thinking off");
  expect(whyNotAloud(agent, { ...haiku, api: "bedrock-converse-stream" })).toContain("bedrock-converse-stream");
  expect(whyNotAloud({ ...agent, tools: ["read"] }, haiku)).toContain("tools exclude think");
});
