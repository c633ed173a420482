import { statSync } from "node:fs";
import { join } from "node:path";
import { addressOf } from "../lib/git/address.ts";
import { unlessThrown } from "../lib/problem.ts";
import { proxyLogins, readProxies } from "../lib/proxy/settings.ts";
import { Secrets } from "../lib/secrets.ts";
import type { McpEntry } from "./mcp.ts";
import { SECRETS_FILE } from "./names.ts";
import type { Config } from "./schema.ts";
import { readSecrets } from "./stored.ts";

const HARMLESS_HEADER = /^(accept.*|content-type|user-agent|.*-version)$/i;
/** Some hosted MCP servers take their key as a part of the path. No ordinary part is this long. */
const KEY_IN_PATH = /[\w=-]{24,}/g;

/** The credentials in the config and the environment. Model logins and webhook tokens join as they are read. */
export function secretsOf(config: Config): Secrets {
  const secrets = new Secrets(newlyStored(config.dataDir));
  for (const value of Object.values(config.layers.secrets)) secrets.add(value);
  const { discord, database, web, mcp, sandbox, transcription, embeddings } = config;
  secrets.collect([process.env, discord, database, web, mcp, sandbox, transcription, embeddings]);
  for (const { secret } of Object.values(config.triggers)) secrets.add(secret);
  for (const { value } of Object.values(config.browser.secrets)) secrets.add(value);
  for (const repository of Object.values(config.repositories)) {
    const { token, login } = addressOf(repository);
    secrets.collect([{ url: repository.url, token }]);
    secrets.add(login);
  }
  for (const login of proxyLogins(readProxies(process.env))) secrets.add(login);
  for (const server of Object.values(mcp)) collectFromServer(secrets, server);
  return secrets;
}

/** Gives the stored secrets whenever their file has changed, as another process may have changed it. */
function newlyStored(dataDir: string): () => string[] {
  const file = join(dataDir, SECRETS_FILE);
  let known: string | undefined;
  const read = (): string[] => {
    const stats = statSync(file, { throwIfNoEntry: false });
    const stamp = stats && `${stats.ino}/${stats.ctimeMs}`;
    if (stamp === known) return [];
    known = stamp;
    return Object.values(readSecrets(dataDir));
  };
  return () => unlessThrown(read) ?? [];
}

/** An MCP server's credentials need not have a name that marks them. */
function collectFromServer(secrets: Secrets, { args, headers, url }: McpEntry): void {
  // One may follow its flag, as in `--api-key VALUE` or `--token=VALUE`.
  const words = args.flatMap((arg) => (arg.startsWith("--") ? arg.split(/=(.*)/s, 2) : [arg]));
  secrets.collect(words.map((word, index) => (word.startsWith("--") ? { [word]: words[index + 1] } : {})));
  for (const [name, value] of Object.entries(headers)) if (!HARMLESS_HEADER.test(name)) secrets.add(value);
  for (const key of URL.parse(url ?? "")?.pathname.match(KEY_IN_PATH) ?? []) secrets.add(key);
}
