import { splitLevel } from "../../lib/levels.ts";
import { Problem } from "../../lib/problem.ts";
import { MINUTE } from "../../lib/time.ts";
import { keyVariable, whyUnusable } from "../../pi/logins.ts";
import { type ModelInfo, Models } from "../../pi/models.ts";
import { withoutProvider } from "./endpoint.ts";
import { choose, log, type Option } from "./prompts.ts";
import { DEFAULT_MODEL_KEY, SETTINGS } from "./settings.ts";
import type { Setup, Source } from "./setup.ts";
import { priceOf, rankModels } from "./suggestions.ts";

/** A local server may have to load the judge's model first. */
const LOCAL_JUDGE_TIMEOUT = MINUTE;

/** Settles the agents' model and the judge, from what the provider's login can run. */
export async function modelStep(setup: Setup, { provider, served }: Source): Promise<void> {
  const { project, flags } = setup;
  const models = await Models.open(project.agentDir, { readOnly: true, config: project.config });
  if (models.fileError) throw models.fileError;
  const isOnOffer = (model: ModelInfo): boolean => model.provider === provider && (served?.includes(model.id) ?? true);
  const runnable = (await models.list()).filter(isOnOffer);
  const offered = runnable.length > 0 ? runnable : models.known(provider);
  const isLocal = Boolean(flags.baseUrl) || (!keyVariable(provider) && offered.every((each) => priceOf(each) === 0));

  const namedJudge = flags.judgeModel && known(models, provider, flags.judgeModel, "judge");
  if (flags.model) {
    project.choose("model", known(models, provider, flags.model, "model"));
  } else if (project.isOpen("model")) {
    const ranked = withFirst(project.config?.model, rankModels(offered, "model"));
    project.choose("model", await pick(setup, "Which model should the agents use?", ranked));
  }

  if (namedJudge) {
    project.choose("judge", namedJudge);
  } else if (project.isOpen("judge") && project.get("model")?.startsWith(`${provider}/`)) {
    // A second local model would compete with the first for memory.
    const ranked = withFirst(isLocal ? project.get("model") : undefined, rankModels(offered, "judge"));
    const question = "Which model should be the judge? It reads every message, so a cheap, quick one is best.";
    project.choose("judge", await pick(setup, question, ranked));
  }

  if (isLocal && (flags.baseUrl || project.isOpen("modelCalls"))) {
    project.choose("modelCalls", 1);
    project.choose("judgeTimeout", LOCAL_JUDGE_TIMEOUT);
    log.info("For a local endpoint: one model call at a time, and a minute for the judge to answer.");
  }
  log.success(`The agents use ${project.get("model")}, and the judge ${project.get("judge") ?? "the same"}.`);
}

/** With no provider to choose from, .env gets the lines to fill in. */
export function blankModelStep({ project, flags }: Setup): void {
  if (flags.judgeModel) throw new Problem("--judge-model: the agents have no model yet.", "Add --model or --provider.");
  project.saveVariable(SETTINGS.model.variable, "");
  project.saveVariable(DEFAULT_MODEL_KEY, "");
}

/** A flag gives `<provider>/<id>`, or an id of the chosen provider. Either may end in a level. */
function known(models: Models, provider: string, name: string, role: "model" | "judge"): string {
  const ofProvider = `${provider}/${withoutProvider(name, provider)}`;
  const exists = (ref: string): boolean =>
    role === "judge" ? models.isChatOrClassifier(ref) : Boolean(models.find(ref));
  const found = [ofProvider, name].find((written) => exists(written) || exists(splitLevel(written).ref));
  if (found) return found;
  throw whyUnusable(models, splitLevel(ofProvider).ref);
}

function withFirst(written: string | undefined, models: ModelInfo[]): ModelInfo[] {
  const isMeant = ({ ref }: ModelInfo): boolean => ref === written || ref === splitLevel(written ?? "").ref;
  return models.toSorted((a, b) => Number(isMeant(b)) - Number(isMeant(a)));
}

async function pick({ attended }: Setup, question: string, ranked: ModelInfo[]): Promise<string> {
  const [suggested] = ranked;
  if (!suggested) throw new Problem("that provider has no chat model.", "Choose another with --provider.");
  return attended && ranked.length > 1 ? choose(question, ranked.map(modelOption)) : suggested.ref;
}

function modelOption(model: ModelInfo): Option {
  const { ref, id, price } = model;
  const hint = priceOf(model) > 0 ? `$${price.input} in, $${price.output} out per million tokens` : undefined;
  return { value: ref, label: id, hint };
}
