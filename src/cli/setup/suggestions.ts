import type { ModelInfo } from "../../pi/models.ts";
import type { ProviderInfo } from "../../pi/sign-in.ts";
import type { Option } from "./prompts.ts";

type Role = "model" | "judge";

/** The best-known providers, in the order that they are offered, each with a mid-priced model and a small one. */
const USUAL = new Map<string, Record<Role, string>>([
  ["anthropic", { model: "claude-sonnet-5-5", judge: "claude-haiku-5-5" }],
  ["openai", { model: "gpt-6.2-sol", judge: "gpt-6-luna" }],
  ["openai-codex", { model: "gpt-6.2-sol", judge: "gpt-6-luna" }],
  ["google", { model: "gemini-flash-latest", judge: "gemini-3.1-flash-lite" }],
  ["openrouter", { model: "anthropic/claude-sonnet-5.5", judge: "anthropic/claude-haiku-5.5" }],
]);

/** Bedrock also lists profiles for one part of the world, and ids that its Converse API does not document. */
const SUGGESTED = new Map([
  ...USUAL,
  ["amazon-bedrock", { model: "global.anthropic.claude-sonnet-5-5", judge: "global.anthropic.claude-haiku-5-5" }],
]);

/**
 * Where a provider sells hundreds of models, the cheapest is a toy. These families follow the judge's instructions, so
 * the cheapest of them is suggested.
 */
const JUDGE_FAMILIES = /claude-haiku|gpt-[\d.]+-luna$|flash-lite|gpt-oss|mistral-small|deepseek.*flash|glm.*flash/i;

/** Made for another job, or sold cheaply because the answer may come late. */
const NO_JUDGE = /guard|voxtral|audio|image|embed|[:-](batch|flex|spot)\b/i;

export function isUsual({ id }: ProviderInfo): boolean {
  return USUAL.has(id);
}

/** Those with a login come first, then the best-known ones. */
export function rankProviders(providers: ProviderInfo[]): ProviderInfo[] {
  const usual = [...USUAL.keys()];
  const place = (provider: ProviderInfo): number => (isUsual(provider) ? usual.indexOf(provider.id) : usual.length);
  return providers.toSorted((a, b) => Number(b.hasLogin) - Number(a.hasLogin) || place(a) - place(b));
}

export function providerOption({ id, name, account, takesKey, hasLogin }: ProviderInfo): Option {
  const ways = [takesKey && "API key", account && "sign-in"].filter(Boolean).join(" or ");
  return { value: id, label: name, hint: hasLogin ? "login found" : ways };
}

/** One provider's models, the suggested one first and the rest by price. */
export function rankModels(models: ModelInfo[], role: Role): ModelInfo[] {
  const byPrice = models.toSorted((a, b) => priceOf(a) - priceOf(b));
  // Beside priced models, a free one is a trial with tight limits.
  const priced = byPrice.filter((model) => priceOf(model) > 0);
  const usual = models.find(({ provider, id }) => SUGGESTED.get(provider)?.[role] === id);
  const suggested = usual ?? (role === "judge" ? cheapestJudge(priced) : priced[Math.floor(priced.length / 2)]);
  return suggested ? [suggested, ...byPrice.filter((model) => model !== suggested)] : byPrice;
}

function cheapestJudge(byPrice: ModelInfo[]): ModelInfo | undefined {
  const fit = byPrice.filter(({ id }) => !NO_JUDGE.test(id));
  return fit.find(({ id }) => JUDGE_FAMILIES.test(id)) ?? fit[0];
}

export function priceOf({ price }: ModelInfo): number {
  return price.input + price.output;
}
