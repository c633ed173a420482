import type { Effort, Level } from "../../lib/levels.ts";
import { cut, dollars } from "../../lib/text/words.ts";
import type { WarmCache } from "../../pi/cache.ts";
import type { ModelInfo } from "../../pi/models.ts";
import type { Verdict } from "../judge/question.ts";
import type { Agent } from "../team/member.ts";
import { JUDGED_LEVELS, type JudgedLevel } from "./level-question.ts";

/** Everything that has a say in a turn's level, in order of rank. */
export interface Claims {
  thinksAloud: boolean;
  fixed?: Effort;
  fixedBy: string;
  routed?: Level;
  /** Written after the model's name in the config. */
  pinned?: Level;
  judged?: Verdict["thinking"];
  threshold: number;
  previous?: Level;
  /** What the provider has cached for this model, where tokens cost money. */
  cache?: WarmCache;
  perModel?: Level;
  configured: Level;
}

export interface EffortChoice {
  effort: Effort;
  /** The level before it was fitted to the model. */
  wanted?: Level;
  effortBy: string;
}

/** About the most that a request thinks at each level. Up to `high`, these are Pi's budgets. */
const THINKING_TOKENS: Record<Level, number> = {
  off: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 32_768,
  max: 65_536,
};

export function chooseEffort(model: ModelInfo, claims: Claims): EffortChoice {
  const { thinksAloud, fixed, fixedBy, judged, threshold } = claims;
  if (thinksAloud) return { effort: "off", effortBy: "visible thinking" };
  if (fixed === "provider" && supports(model, fixed)) return { effort: fixed, effortBy: fixedBy };
  const ranked: [Level | undefined, string][] = [
    [fixed === "provider" ? undefined : fixed, fixedBy],
    [claims.routed, "the routed tier"],
    [claims.pinned, "the level after the model's name"],
    [judged && judged.confidence >= threshold ? judged.level : undefined, "the judge"],
    [claims.previous, "the previous turn"],
    [claims.perModel, "pi.modelThinkingLevels"],
  ];
  const [wanted = claims.configured, by = "the config's thinking"] = ranked.find(([level]) => level) ?? [];
  const effort = model.fit(wanted);
  const { cache } = claims;
  const isFree = by === "the judge" || by === "the previous turn";
  const miss = cache && isFree ? lossOfLowering(model, cache, effort) : undefined;
  if (cache && miss) {
    const effortBy = `the cache: lowering it to ${effort} would lose cached input worth ${dollars(miss)}, more than it could save`;
    return { effort: cache.level, wanted, effortBy };
  }
  return { effort, wanted, effortBy: effort === wanted ? by : `${by}, fitted from ${wanted}` };
}

/** The price of the cache miss, where that is more than thinking less could save. */
function lossOfLowering(
  { price, keepsCacheAcrossLevels }: ModelInfo,
  cache: WarmCache,
  level: Level,
): number | undefined {
  const saved = ((THINKING_TOKENS[cache.level] - THINKING_TOKENS[level]) * price.output) / 1e6;
  return !keepsCacheAcrossLevels && saved > 0 && cache.missUsd > saved ? cache.missUsd : undefined;
}

/** Whether the judge's answer could change the level. */
export function isOpen(model: ModelInfo, claims: Claims): boolean {
  const levels = Object.keys(JUDGED_LEVELS) as JudgedLevel[];
  const verdicts = [undefined, ...levels.map((level) => ({ level, confidence: 1 }))];
  return new Set(verdicts.map((judged) => chooseEffort(model, { ...claims, judged }).effort)).size > 1;
}

/** The provider's default is had by sending no thinking field, which a model that must think does not allow. */
export function supports(model: ModelInfo, effort: Effort): boolean {
  return model.levels.includes(effort === "provider" ? "off" : effort);
}

/** What /effort offers for a model. */
export function effortWords(model: ModelInfo): string[] {
  const thinks = model.levels.some((level) => level !== "off");
  const extras = [...(thinks ? ["min", "max"] : []), ...(supports(model, "provider") ? ["default"] : [])];
  return [...new Set(["auto", ...model.levels, ...extras])];
}

/** Reads a word of /effort. Throws, with the model's levels, for one that the model does not offer. */
export function readEffort(model: ModelInfo, written: string): Effort | "auto" {
  const typed = written.trim().toLowerCase();
  const word = typed === "provider" ? "default" : typed;
  const offered = effortWords(model);
  if (!offered.includes(word)) {
    const cause = ["off", "default"].includes(word) ? "cannot turn thinking off" : `has no level "${cut(written, 30)}"`;
    throw new Error(`${model.ref} ${cause}. Choose one of: ${offered.join(", ")}.`);
  }
  if (word === "min") return model.fit("minimal");
  if (word === "max") return model.fit("max");
  return word === "default" ? "provider" : (word as Level | "auto");
}

/** A level that the model supports is remembered for it. One that has to be fitted is only kept as the wish. */
export function withEffort(agent: Agent, model: ModelInfo, effort: Effort | "auto"): Agent {
  const { [model.ref]: _, ...remembered } = agent.remembered ?? {};
  if (effort === "auto") return { ...agent, thinking: undefined, remembered };
  if (supports(model, effort)) remembered[model.ref] = effort;
  return { ...agent, thinking: effort, remembered };
}

/** The level that was chosen for this model returns. Without one, the agent's setting carries over. */
export function recallEffort(agent: Agent, model: ModelInfo): Agent {
  const remembered = agent.remembered?.[model.ref];
  return remembered && supports(model, remembered) ? { ...agent, thinking: remembered } : agent;
}
