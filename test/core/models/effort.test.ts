import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  chooseEffort,
  effortWords,
  isOpen,
  readEffort,
  recallEffort,
  supports,
  withEffort,
} from "../../../src/core/models/effort.ts";
import type { Agent } from "../../../src/core/team/member.ts";
import { LEVELS } from "../../../src/lib/levels.ts";
import { CATALOGUE, model } from "./models.ts";

const haiku = model("anthropic/claude-haiku-4-5");
const sonnet = model("anthropic/claude-sonnet-5-5");
const agent = { name: "scout" } as Agent;
const SEEDED = { seed: 5, numRuns: 500 };

const level = fc.constantFrom(...LEVELS);
const maybe = (value) => fc.option(value, { nil: undefined });
const anyModel = fc.constantFrom(...CATALOGUE);
const anyClaims = fc.record({
  thinksAloud: fc.constant(false),
  fixed: maybe(fc.constantFrom(...LEVELS, "provider")),
  fixedBy: fc.constant("the agent's setting"),
  routed: maybe(level),
  threshold: fc.constant(0.6),
  previous: maybe(level),
  perModel: maybe(level),
  configured: level,
});

test("each claim on the level gives way only to those above it", () => {
  const ranks = [
    [{ configured: "minimal" }, "minimal", "the config's thinking"],
    [{ perModel: "low" }, "low", "pi.modelThinkingLevels"],
    [{ previous: "medium" }, "medium", "the previous turn"],
    [{ judged: { level: "high", confidence: 0.59 } }, "medium", "the previous turn"],
    [{ judged: { level: "high", confidence: 0.6 } }, "high", "the judge"],
    [{ routed: "off" }, "off", "the routed tier"],
    [{ fixed: "max" }, "high", "the agent's setting, fitted from max"],
    [{ thinksAloud: true }, "off", "visible thinking"],
  ];
  const claims = { threshold: 0.6, fixedBy: "the agent's setting" };
  for (const [claim, effort, effortBy] of ranks) {
    expect(chooseEffort(haiku, Object.assign(claims, claim))).toMatchObject({ effort, effortBy });
  }
});

test("a turn gets only an effort that its model supports", async () => {
  const holds = (model, claims) => supports(model, chooseEffort(model, claims).effort);
  await fc.assert(fc.property(anyModel, anyClaims, holds), SEEDED);
});

test("the judge is asked exactly when its answer could change the level", async () => {
  const holds = (model, claims) => {
    const verdicts = ["low", "medium", "high", "xhigh"].map((level) => ({ level, confidence: 1 }));
    const efforts = [undefined, ...verdicts].map((judged) => chooseEffort(model, { ...claims, judged }).effort);
    return isOpen(model, claims) === new Set(efforts).size > 1;
  };
  await fc.assert(fc.property(anyModel, anyClaims, holds), SEEDED);
});

test("on a model that only thinks or does not, the judge is asked only while it does not", () => {
  const model = { levels: ["off", "high"], fit: (level) => (level === "off" ? "off" : "high") };
  const claims = { threshold: 0.6, configured: "medium" };
  expect([undefined, "low", "off"].map((previous) => isOpen(model, { ...claims, previous }))).toEqual([
    false,
    false,
    true,
  ]);
});

test("on every model of the catalogue, each word on offer is supported, and min and max are its ends", () => {
  for (const each of CATALOGUE) {
    const [, ...words] = effortWords(each);
    expect(words.filter((word) => !supports(each, readEffort(each, word)))).toEqual([]);
    const thinking = each.levels.filter((level) => level !== "off");
    if (thinking.length === 0) continue;
    expect([readEffort(each, "min"), readEffort(each, "max")]).toEqual([thinking[0], thinking.at(-1)]);
  }
});

test.for(["off", "default", "provider"])("a model that must think refuses %s with its levels", (word) => {
  expect(() => readEffort(sonnet, word)).toThrow(/cannot turn thinking off.*low, medium, high, xhigh, max/);
});

test("a level is remembered only where it needed no fitting, and auto forgets only this model's", () => {
  const chosen = withEffort(withEffort(agent, sonnet, "max"), haiku, "low");
  expect(recallEffort(chosen, sonnet).thinking).toBe("max");
  expect(withEffort(agent, haiku, "max")).toEqual({ ...agent, thinking: "max", remembered: {} });
  expect(withEffort(chosen, haiku, "auto")).toEqual({ ...agent, remembered: { [sonnet.ref]: "max" } });
});

test("a remembered level that the model no longer supports is skipped", () => {
  expect(recallEffort({ ...agent, thinking: "low", remembered: { [haiku.ref]: "xhigh" } }, haiku).thinking).toBe("low");
});

test("a level is not lowered while the lost cache would cost more than less thinking could save", () => {
  const on = (info, missUsd: number, level: string, more = {}) =>
    chooseEffort(info, {
      judged: { level, confidence: 1 },
      threshold: 0.6,
      cache: { level: "medium", missUsd },
      ...more,
    });
  expect(on(haiku, 0.1, "low")).toMatchObject({ effort: "medium", effortBy: expect.stringContaining("the cache") });
  expect(on(haiku, 0.1, "high").effort).toBe("high");
  expect(on(haiku, 0.01, "low").effort).toBe("low");
  expect(on(haiku, 0.1, "high", { fixed: "low", fixedBy: "the agent's setting" }).effort).toBe("low");
  expect(on(sonnet, 0.1, "low").effort).toBe("low");
});
