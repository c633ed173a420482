import { describe, expect, it } from "vitest";
import { Models } from "../../src/pi/models.ts";
import { rankModels, rankProviders } from "../../src/setup/suggestions.ts";

const priced = (...prices) =>
  prices.map((input) => ({ provider: "other", id: `at-${input}`, price: { input, output: 0 } }));
const ids = (ranked) => ranked.map(({ id }) => id);

describe("init's suggestions", () => {
  it("offers providers with a login first, then the best-known", () => {
    const providers = ["azure", "google", "groq", "anthropic"].map((id) => ({ id, hasLogin: id === "groq" }));
    expect(ids(rankProviders(providers))).toEqual(["groq", "anthropic", "google", "azure"]);
  });

  it("suggests a mid-priced model and the cheapest judge that is not free", () => {
    expect(ids(rankModels(priced(9, 0, 1, 3), "model"))).toEqual(["at-3", "at-0", "at-1", "at-9"]);
    expect(ids(rankModels(priced(9, 0, 1, 3), "judge"))).toEqual(["at-1", "at-0", "at-3", "at-9"]);
  });

  it.each([
    ["anthropic", /sonnet/, /haiku-4/],
    ["openai", /-sol$/, /-luna$/],
    ["openai-codex", /-sol$/, /-luna$/],
    ["google", /flash-latest/, /flash-lite-latest/],
    ["openrouter", /claude-sonnet/, /claude-haiku/],
  ])("finds its usual pair for %s in Pi's catalogue", async (provider, model, judge) => {
    const known = (await Models.open("/nonexistent", { readOnly: true })).known(provider);
    expect(rankModels(known, "model")[0].id).toMatch(model);
    expect(rankModels(known, "judge")[0].id).toMatch(judge);
  });
});
