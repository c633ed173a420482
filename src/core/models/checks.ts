import type { Config } from "../../config/schema.ts";
import { type Check, check, failure } from "../../lib/check.ts";
import { splitRef } from "../../lib/model-ref.ts";
import { loginSources, whyUnusable } from "../../pi/logins.ts";
import type { Models } from "../../pi/models.ts";
import type { Store } from "../../store/store.ts";
import { judgeUnavailable } from "../judge/consult.ts";
import { judgeInForce } from "../judge/model.ts";
import type { Agent } from "../team/member.ts";
import { storedAgents } from "../team/team.ts";
import { storedRouting } from "./routes.ts";

/** The models that are chosen in the config and can then be changed in chat. */
export interface Chosen {
  agents: Pick<Agent, "name" | "model" | "archived">[];
  judge: string;
  routes: { size: string; model: string }[];
}

/** The models in use. What is stored outranks the config; before the first start there is no store. */
export async function readChosen(config: Config, store: Store | undefined): Promise<Chosen> {
  const stored = store ? await storedAgents(store) : [];
  const yetToBeMade = config.agents.filter(({ name }) => !stored.some((agent) => agent.name === name));
  const { on, routes } = await storedRouting(config, store);
  return {
    agents: [...stored, ...yetToBeMade],
    judge: (await judgeInForce(config, store)).model,
    routes: on ? routes : [],
  };
}

/** Without these, nothing can answer. */
export function mainModelFailures(config: Config, models: Models): Check[] {
  if (models.fileError) return [failure("models.json", models.fileError)];
  const problem = whyUnusable(models, config.model);
  return problem ? [failure(models.find(config.model) ? "model login" : "model", problem)] : [];
}

/** The judge, the worker, and every other model that something is set to use. The bot can start without them. */
export async function otherModelChecks(config: Config, models: Models, chosen: Chosen): Promise<Check[]> {
  const judge = await check("judge model", () => {
    if (models.canJudge(chosen.judge)) return chosen.judge;
    throw (chosen.judge === config.model && whyUnusable(models, chosen.judge)) || judgeUnavailable(chosen.judge);
  });
  const others = otherChatModels(config, chosen).map(({ use, ref }): Check => {
    const problem = whyUnusable(models, ref);
    return problem ? failure(use, problem) : { name: use, ok: true, detail: ref };
  });
  return [judge, ...others];
}

/** The chat models that something besides `model` and the judge is set to use. */
export function otherChatModels(config: Config, { agents, routes }: Chosen): { use: string; ref: string }[] {
  return [
    { use: "worker model", ref: config.delegation.model ?? config.model },
    ...agents.flatMap(({ name, model, archived }) =>
      model && !archived ? [{ use: `agent ${name}`, ref: model }] : [],
    ),
    ...routes.map(({ size, model }) => ({ use: `${size} tier`, ref: model })),
    ...config.fallbackModels.map((ref) => ({ use: "fallback model", ref })),
  ];
}

export function refsInUse(config: Config, chosen: Chosen): string[] {
  return [config.model, chosen.judge, ...otherChatModels(config, chosen).map(({ ref }) => ref)];
}

/** A line for each provider in use that has a login. */
export async function loginChecks(config: Config, models: Models, chosen: Chosen): Promise<Check[]> {
  const providers = new Set(refsInUse(config, chosen).map((ref) => splitRef(ref)[0]));
  const checks: Check[] = [];
  for (const provider of providers) {
    const [source, ...shadowed] = await loginSources(models, provider);
    const also = shadowed.length > 0 ? `, which shadows ${shadowed.join(" and ")}` : "";
    if (source) checks.push({ name: "model login", ok: true, detail: `${provider} login from ${source}${also}` });
  }
  return checks;
}
