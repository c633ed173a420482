import { existsSync } from "node:fs";
import { chmod } from "node:fs/promises";
import { join } from "node:path";
import type { ImageApi, ImageModel } from "@earendil-works/pi-ai";
import { findEnvKeys } from "@earendil-works/pi-ai/compat";
import { refOf, splitRef } from "../lib/model-ref.ts";
import { Problem } from "../lib/problem.ts";
import type { Secrets } from "../lib/secrets.ts";
import { nearest } from "../lib/text/words.ts";
import { Models, storedLogins } from "./models.ts";

/** The variable that holds a built-in provider's API key. */
export function keyVariable(provider: string): string | undefined {
  // Pi names only the variables that are set, so show it an environment in which all are.
  const variables = findEnvKeys(provider, new Proxy({}, { get: () => "set" }));
  return variables?.find((name) => name.endsWith("_API_KEY")) ?? variables?.[0];
}

/** Where a provider's login comes from, highest rank first. Only the first is used. */
export async function loginSources(models: Models, provider: string): Promise<string[]> {
  const { configured, source, label } = models.runtime.getProviderAuthStatus(provider);
  if (!configured) return [];
  if (source === "stored") {
    const withoutStored = await Models.open(models.agentDir, { readOnly: true, logins: {}, config: models.config });
    return [join(models.agentDir, "auth.json"), ...(await loginSources(withoutStored, provider))];
  }
  const inUse = label ?? (isFromExtension(models, provider) ? "its extension" : join(models.agentDir, "models.json"));
  return [inUse, ...(findEnvKeys(provider) ?? []).filter((variable) => variable !== inUse)];
}

function isFromExtension({ extensions }: Models, provider: string): boolean {
  return extensions?.all.some(({ providers }) => providers.some(({ name }) => name === provider)) ?? false;
}

/** Why a chat model cannot run, or undefined when it can. */
export function whyUnusable(models: Models, ref: string): Problem | undefined {
  if (!models.find(ref)) return unknownModel(models, ref);
  return models.hasLogin(splitRef(ref)[0]) ? undefined : missingLogin(models, ref);
}

/** For src/pi, and for checks. Throws a Problem if the model cannot run. */
export function imageModel(models: Models, ref: string): ImageModel<ImageApi> {
  const model = models.runtime.getModelOfType("image", ...splitRef(ref));
  if (model && !models.hasLogin(model.provider)) throw missingLogin(models, ref);
  if (model) return model;
  const known = models.runtime.getModelsOfType("image").map(refOf);
  const fix = `Correct images.model. The nearest are ${nearest(ref, known).slice(0, 3).join(", ")}.`;
  throw new Problem(`${ref} is not an image model that Pi knows.`, fix);
}

function unknownModel(models: Models, ref: string): Problem {
  if (models.isClassifier(ref)) {
    return new Problem(`${ref} is a classifier, which cannot chat.`, "Use it as judge.model, and a chat model here.");
  }
  const siblings = models.known(splitRef(ref)[0]);
  const known = (siblings.length > 0 ? siblings : models.known()).map((model) => model.ref);
  return new Problem(
    `${ref} is not a model that Pi knows.`,
    `The nearest are ${nearest(ref, known).slice(0, 3).join(", ")}. For a new model run roundtable models --refresh; ` +
      `describe your own endpoint in ${join(models.agentDir, "models.json")}.`,
  );
}

function missingLogin(models: Models, ref: string): Problem {
  const [provider] = splitRef(ref);
  const authFile = join(models.agentDir, "auth.json");
  const cause = `no login for ${provider}, the provider of ${ref}.`;
  const signIn = `sign in with roundtable login ${provider}, which stores a Pi sign-in in ${authFile}.`;
  if (models.runtime.getProviderAuthStatus(provider).source === "stored") {
    return new Problem(cause, `Its entry in auth.json gives no key, yet outranks any other. Remove it, or ${signIn}`);
  }
  const variable = keyVariable(provider);
  if (!variable && isFromExtension(models, provider))
    return new Problem(cause, `Put the variable that its extension reads in .env, or ${signIn}`);
  if (variable) return new Problem(cause, `Put ${variable} in .env, or ${signIn}`);
  return new Problem(
    cause,
    `Give it an apiKey in models.json (any text for a server that needs none) and set any variable that it names, or ${signIn}`,
  );
}

/** Learns every login's secret values. A sign-in token is read as stored, since resolving it may renew it. */
export async function collectLogins(models: Models, secrets: Secrets): Promise<void> {
  const { runtime } = models;
  secrets.collect(storedLogins(models.agentDir));
  const keyed = runtime.getProviders().filter(({ id }) => models.hasLogin(id) && !runtime.isUsingOAuth(id));
  for (const { id } of keyed) {
    // A login that fails to resolve has no value to leak, and its first call will report it.
    const resolved = await runtime.getAuth(id).catch(() => undefined);
    secrets.collect(resolved?.auth);
  }
}

/** Pi sets the mode only of a file that it creates. One that was copied in has the mode that it came with. */
export async function keepLoginsPrivate(agentDir: string): Promise<void> {
  const path = join(agentDir, "auth.json");
  if (existsSync(path)) await chmod(path, 0o600);
}
