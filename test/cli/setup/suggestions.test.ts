import { describe, expect, it } from "vitest";
import { rankModels, rankProviders } from "../../../src/cli/setup/suggestions.ts";
import { Models } from "../../../src/pi/models.ts";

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

  it("passes over toys, specialists and delayed tiers for the judge", () => {
    const names = [
      "tiny-1b",
      "gpt-oss-safeguard-20b",
      "claude-haiku-5.5:batch",
      "claude-haiku-5.5",
      "claude-haiku-4.5",
    ];
    const models = priced(1, 2, 3, 4, 5).map((model, index) => ({ ...model, id: names[index] }));
    expect(rankModels(models, "judge")[0].id).toBe("claude-haiku-5.5");
  });

  it.each([
    ["anthropic", /sonnet/, /haiku-5-5/],
    ["openai", /-sol$/, /-luna$/],
    ["openai-codex", /-sol$/, /-luna$/],
    ["google", /flash-latest/, /3\.1-flash-lite$/],
    ["openrouter", /claude-sonnet/, /claude-haiku-5\.5$/],
    ["amazon-bedrock", /^global\..*sonnet/, /^global\..*haiku/],
  ])("finds its usual pair for %s in Pi's catalogue", async (provider, model, judge) => {
    const known = (await Models.open("/nonexistent", { readOnly: true })).known(provider);
    expect(rankModels(known, "model")[0].id).toMatch(model);
    expect(rankModels(known, "judge")[0].id).toMatch(judge);
  });
});
