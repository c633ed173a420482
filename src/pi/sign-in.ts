import type { AuthInteraction } from "@earendil-works/pi-ai";
import { SettingsManager } from "@earendil-works/pi-coding-agent";
import { UNMETERED } from "../lib/meter.ts";
import { explain, Problem } from "../lib/problem.ts";
import { Secrets } from "../lib/secrets.ts";
import { brief, nearest } from "../lib/text/words.ts";
import { SECOND } from "../lib/time.ts";
import { ModelCalls } from "./calls.ts";
import { keyVariable } from "./logins.ts";
import type { ModelInfo, Models } from "./models.ts";

export type { AuthEvent, AuthInteraction, AuthPrompt } from "@earendil-works/pi-ai";

export interface ProviderInfo {
  id: string;
  name: string;
  /** The account that one can sign in with, such as a subscription. */
  account: string | undefined;
  /** Whether Pi can ask for a key, with whatever else the provider needs, and store it. */
  takesKey: boolean;
  keyVariable: string | undefined;
  hasLogin: boolean;
}

export function listProviders(models: Models): ProviderInfo[] {
  return models.runtime.getProviders().map(({ id, name, auth }) => ({
    id,
    name,
    account: auth.oauth?.name,
    takesKey: auth.apiKey?.login !== undefined,
    keyVariable: keyVariable(id),
    hasLogin: models.hasLogin(id),
  }));
}

export function findProvider(models: Models, id: string): ProviderInfo {
  const providers = listProviders(models);
  const found = providers.find((provider) => provider.id.toLowerCase() === id.toLowerCase());
  if (found) return found;
  const ids = providers.map((provider) => provider.id);
  throw new Problem(
    `${id} is not a provider that Pi knows.`,
    `The nearest are ${nearest(id, ids).slice(0, 3).join(", ")}. For your own server, run roundtable init --base-url URL.`,
  );
}

/** Runs Pi's own sign-in, which stores its result in auth.json. No browser is opened: `dialogue` is told the link. */
export async function signIn(
  models: Models,
  provider: string,
  way: "account" | "key",
  dialogue: AuthInteraction,
): Promise<void> {
  let settings: SettingsManager | undefined;
  const getDeviceId = (): string => {
    settings ??= SettingsManager.create(models.agentDir, models.agentDir);
    return settings.getOrCreateDeviceId();
  };
  await models.runtime.login(provider, way === "account" ? "oauth" : "api_key", dialogue, { getDeviceId });
  await settings?.flush();
}

/** "unknown" covers all that says nothing of the key, such as a network that is down. */
export type KeyTrial = { verdict: "accepted" } | { verdict: "refused" | "unknown"; reason: string };

const REFUSAL = /\b401\b|unauthori[sz]ed|authentication|(invalid|incorrect)[\w\s-]{0,12}key|key[\w\s]{0,8}valid/i;

/** Makes one tiny call with a key that is not saved anywhere yet. */
export async function tryKey(models: Models, model: ModelInfo, key: string): Promise<KeyTrial> {
  const secrets = new Secrets();
  secrets.add(key);
  await models.runtime.setRuntimeApiKey(model.provider, key);
  try {
    await new ModelCalls(models, UNMETERED, secrets).complete(
      { model: model.ref, billing: { purpose: "judge", agent: "" }, timeoutMs: 20 * SECOND },
      { system: "Answer in one word.", user: "Say OK.", level: model.fit("off") },
    );
    return { verdict: "accepted" };
  } catch (error) {
    const reason = brief(secrets.redact(explain(error)), 200);
    return { verdict: REFUSAL.test(reason) ? "refused" : "unknown", reason };
  } finally {
    await models.runtime.removeRuntimeApiKey(model.provider);
  }
}
