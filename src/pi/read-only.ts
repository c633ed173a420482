import { existsSync, readFileSync } from "node:fs";
import { mkdtempDisposable, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Credential, InMemoryModelsStore } from "@earendil-works/pi-ai";
import { type CreateModelRuntimeOptions, ModelRuntime } from "@earendil-works/pi-coding-agent";

type Logins = Record<string, Credential>;

/** Storage for a Pi runtime that finds what the bot's would, and creates or changes nothing in `agentDir`. */
export async function readOnlyStorage(agentDir: string, logins: Logins): Promise<CreateModelRuntimeOptions> {
  const stored = { ...logins, ...(await resolveReferences(agentDir, logins)) };
  const refuse = (): Promise<never> => Promise.reject(new Error("The logins are open for reading only."));
  return {
    credentials: {
      read: async (provider) => stored[provider],
      list: async () => Object.entries(stored).map(([providerId, { type }]) => ({ providerId, type })),
      modify: refuse,
      delete: refuse,
    },

    modelsStore: await copyOfCatalogue(agentDir),
  };
}

export function readJson<Value>(path: string): Record<string, Value> {
  return existsSync(path) ? JSON.parse(new TextDecoder().decode(readFileSync(path)).trim() || "{}") : {};
}

/**
 * A stored key may be `$VARIABLE` or `!command`. Only Pi's file storage resolves those, so it gets a scratch copy of
 * them. Sign-ins stay out of it: a token that was renewed there would be lost.
 */
async function resolveReferences(agentDir: string, logins: Logins): Promise<Logins> {
  const references = Object.entries(logins).filter(
    ([, login]) => login.type === "api_key" && /^!|\$/.test(login.key ?? ""),
  );
  if (references.length === 0) return {};
  await using scratch = await mkdtempDisposable(join(tmpdir(), "roundtable-"));
  const authPath = join(scratch.path, "auth.json");
  await writeFile(authPath, JSON.stringify(Object.fromEntries(references)), { mode: 0o600 });
  const runtime = await ModelRuntime.create({
    authPath,
    modelsPath: join(agentDir, "models.json"),
    modelsStore: new InMemoryModelsStore(),
  });
  const resolved: Logins = {};
  for (const [provider, login] of references) {
    const found = await runtime.getAuth(provider).catch(() => undefined);
    resolved[provider] = { ...login, type: "api_key", key: found?.auth.apiKey };
  }
  await runtime.dispose();
  return resolved;
}

/** A model that only a refreshed catalogue knows must be found by readers too. */
async function copyOfCatalogue(agentDir: string): Promise<InMemoryModelsStore> {
  const copy = new InMemoryModelsStore();
  const stored = readJson<Parameters<InMemoryModelsStore["write"]>[1]>(join(agentDir, "models-store.json"));
  for (const [provider, entry] of Object.entries(stored)) await copy.write(provider, entry);
  return copy;
}
