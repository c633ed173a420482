import type { ModelInfo } from "../../pi/models.ts";
import { canForceTool } from "../../pi/payload.ts";
import type { Agent } from "../team/member.ts";
import { mayUse } from "../team/rules.ts";

export const THINK = "think";

const FAST_PROVIDERS = ["openai", "openai-codex", "azure", "azure-openai-responses"];

export function fastApplies({ provider, id }: Pick<ModelInfo, "provider" | "id">): boolean {
  // Azure writes GPT-3.5 as gpt-35-turbo.
  const major = Number(/^gpt-(?!35-)(\d+)/.exec(id)?.[1]);
  return FAST_PROVIDERS.includes(provider) && major >= 5;
}

/** Why an agent cannot think visibly on a model, or undefined when it can. */
export function whyNotAloud(agent: Agent, model: ModelInfo): string | undefined {
  if (!mayUse(agent, THINK)) return `${agent.name}'s tools exclude ${THINK}`;
  if (model.provider === "openai-codex" || model.api === "openai-codex-responses") return "it does not work on Codex";
  if (!canForceTool(model.api)) return `it does not work on the ${model.api} API`;
  return model.levels.includes("off") ? undefined : `${model.ref} cannot turn thinking off`;
}
