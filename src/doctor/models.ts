import { join } from "node:path";
import type { Config } from "../config/schema.ts";
import { judgeUnavailable } from "../judge/consult.ts";
import { loginSources, whyUnusable } from "../pi/logins.ts";
import { type Models, splitRef } from "../pi/models.ts";
import { Problem } from "../runtime/problem.ts";
import type { Agent } from "../team/team.ts";
import { type Check, check, failure } from "./check.ts";

/** What chat has changed since the config was written. */
export interface Chosen {
  agents: Pick<Agent, "name" | "model" | "archived">[];
  judge: string;
  tiers: { tier: string; model: string }[];
}

/** Without these, nothing can answer. */
export function mainModelFailures(config: Config, models: Models): Check[] {
  const path = join(config.agentDir, "models.json");
  const { fileError } = models;
  if (fileError) return [failure("models.json", new Problem(fileError.replace(/\s+/g, " "), `Correct ${path}.`))];
  const problem = whyUnusable(models, config.model);
  return problem ? [failure(models.find(config.model) ? "model login" : "model", problem)] : [];
}

/** The judge, the worker, and every other model that something is set to use. The bot can start without them. */
export async function otherModelChecks(config: Config, models: Models, chosen: Chosen): Promise<Check[]> {
  const users: [string, string | undefined][] = [
    ["worker model", config.delegation.model ?? config.model],
    ...chosen.agents.map(({ name, model, archived }): [string, string | undefined] => [
      `agent ${name}`,
      archived ? undefined : model,
    ]),
    ...chosen.tiers.map(({ tier, model }): [string, string] => [`${tier} tier`, model]),
    ...config.fallbackModels.map((model): [string, string] => ["fallback model", model]),
  ];
  const judge = check("judge model", () => {
    if (!models.canJudge(chosen.judge)) throw judgeUnavailable(chosen.judge);
    return chosen.judge;
  });
  const others = users.flatMap(([name, ref]): Check[] => {
    const problem = ref && whyUnusable(models, ref);
    if (problem) return [failure(name, problem)];
    return ref ? [{ name, ok: true, detail: ref }] : [];
  });
  return [await judge, ...others];
}

/** A line for each provider in use that has a login. */
export async function loginChecks(config: Config, models: Models, chosen: Chosen): Promise<Check[]> {
  const refs = [
    config.model,
    chosen.judge,
    config.delegation.model,
    ...[...chosen.agents, ...chosen.tiers].map(({ model }) => model),
    ...config.fallbackModels,
  ];
  const providers = new Set(refs.flatMap((ref) => (ref ? splitRef(ref)[0] : [])));
  const checks: Check[] = [];
  for (const provider of providers) {
    const [source, ...shadowed] = await loginSources(models, provider);
    const also = shadowed.length > 0 ? `, which shadows ${shadowed.join(" and ")}` : "";
    if (source) checks.push({ name: "model login", ok: true, detail: `${provider} login from ${source}${also}` });
  }
  return checks;
}
