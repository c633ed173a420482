import { env } from "../../config/env.ts";
import { splitRef } from "../../lib/model-ref.ts";
import { Problem } from "../../lib/problem.ts";
import { Models } from "../../pi/models.ts";
import { findProvider, listProviders, type ProviderInfo, tryKey } from "../../pi/sign-in.ts";
import { whySignInFailed } from "./dialogue.ts";
import { addEndpoint } from "./endpoint.ts";
import { apiKey } from "./flags.ts";
import { askSecret, Cancelled, choose, log } from "./prompts.ts";
import type { Setup, Source } from "./setup.ts";
import { storeLogin } from "./store-login.ts";
import { isUsual, providerOption, rankModels, rankProviders } from "./suggestions.ts";

/** No provider's id holds a space. */
const OWN_SERVER = "own server";
const ANOTHER = "another provider";

/** Settles the provider and its login. Undefined means that nothing names one and nobody can be asked. */
export async function providerStep(setup: Setup): Promise<Source | undefined> {
  if (setup.flags.baseUrl) return addEndpoint(setup);
  const models = await Models.open(setup.project.agentDir, { readOnly: true, config: setup.project.config });
  const id = namedProvider(setup) ?? (await pickProvider(setup, models));
  if (id === OWN_SERVER) return addEndpoint(setup);
  if (id === undefined) return undefined;
  const provider = findProvider(models, id);
  await settleLogin(setup, models, provider);
  return { provider: provider.id };
}

function namedProvider({ flags, project }: Setup): string | undefined {
  const ref = flags.model ?? project.get("model");
  if (flags.provider || !ref) return flags.provider;
  if (ref.includes("/")) return splitRef(ref)[0];
  throw new Problem(`the model ${ref} names no provider.`, "Write it as <provider>/<id>, or add --provider.");
}

async function pickProvider({ project, flags, attended }: Setup, models: Models): Promise<string | undefined> {
  const providers = rankProviders(listProviders(models).filter(({ id }) => models.known(id).length > 0));
  if (!attended) {
    if (flags.apiKey) throw new Problem("--api-key: whose key is it?", "Add --provider or --model.");
    const configured = project.config && models.usable(project.config.model);
    return configured?.provider ?? providers.find(({ hasLogin }) => hasLogin)?.id;
  }
  const picked = await choose("Where do the agents' models come from?", [
    ...providers.filter((provider) => provider.hasLogin || isUsual(provider)).map(providerOption),
    { value: OWN_SERVER, label: "A local endpoint", hint: "Ollama, LM Studio, llama.cpp, vLLM" },
    { value: ANOTHER, label: "Another provider" },
  ]);
  return picked === ANOTHER ? choose("Which provider?", providers.map(providerOption)) : picked;
}

async function settleLogin(setup: Setup, models: Models, provider: ProviderInfo): Promise<void> {
  const { project, flags, attended } = setup;
  const { id, keyVariable } = provider;
  if (flags.apiKey && !keyVariable) {
    throw new Problem(`--api-key: ${id} takes no key from .env.`, `Run roundtable login ${id}.`);
  }
  const unsaved = keyVariable && !project.saved(keyVariable) ? env(keyVariable) : "";
  const given = flags.apiKey ?? unsaved;
  if (given ? await saveKeyIfAccepted(setup, models, provider, given) : provider.hasLogin) return;
  if (attended) await askForLogin(setup, models, provider);
  else if (keyVariable) project.saveVariable(keyVariable, "");
}

async function askForLogin(setup: Setup, models: Models, provider: ProviderInfo): Promise<void> {
  for (let done = false; !done; ) {
    const way = await askForWay(provider);
    if (way === "key" && keyIsEnough(provider)) {
      const key = await askSecret(`Paste your ${provider.name} API key`, apiKey);
      done = await saveKeyIfAccepted(setup, models, provider, key);
    } else {
      done = await trySignIn(setup, provider, way);
    }
  }
}

async function askForWay({ name, account, takesKey }: ProviderInfo): Promise<"account" | "key"> {
  if (!account) return "key";
  const options = [
    ...(takesKey ? [{ value: "key", label: "Paste an API key" }] : []),
    { value: "account", label: `Sign in: ${account}` },
  ];
  return (await choose(`How do you log in to ${name}?`, options)) === "key" ? "key" : "account";
}

/** Cloudflare also wants an account's id, which Pi's own questions cover. */
function keyIsEnough({ id, keyVariable }: ProviderInfo): boolean {
  return keyVariable !== undefined && !id.startsWith("cloudflare");
}

/** A key is tried before it is saved, since init never replaces one. */
async function saveKeyIfAccepted(setup: Setup, models: Models, provider: ProviderInfo, key: string): Promise<boolean> {
  const { name, keyVariable = "" } = provider;
  const [cheap] = rankModels(models.known(provider.id), "judge");
  const trial = cheap && setup.flags.check ? await tryKey(models, cheap, key) : undefined;
  if (trial?.verdict === "refused") {
    const refusal = `${name} does not accept that key: ${trial.reason}`;
    if (!setup.attended) throw new Problem(refusal, `Give the right one with --api-key or in ${keyVariable}.`);
    log.error(refusal);
    return false;
  }
  if (trial?.verdict === "unknown") log.warn(`The key could not be tried: ${trial.reason}`);
  setup.project.saveVariable(keyVariable, key);
  log.success(`${keyVariable} is in .env.`);
  return true;
}

async function trySignIn({ project }: Setup, provider: ProviderInfo, way: "account" | "key"): Promise<boolean> {
  try {
    await storeLogin(project, provider.id, way);
    log.success(`Signed in to ${provider.name}.`);
    return true;
  } catch (error) {
    if (error instanceof Cancelled || !provider.account) throw error;
    log.error(`The sign-in failed: ${whySignInFailed(error)}`);
    return false;
  }
}
