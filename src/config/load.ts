import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { explain, Problem } from "../lib/problem.ts";
import { proxyVariables, readProxies } from "../lib/proxy/settings.ts";
import { loadDotenv } from "./dotenv.ts";
import { CONFIG_FILE } from "./names.ts";
import { parseConfig } from "./parse.ts";
import type { Config } from "./schema.ts";
import type { Stored } from "./stored.ts";

export { CONFIG_FILE };

/** The environment without .env, for a process that is to read that file afresh. */
export const INHERITED_ENVIRONMENT = { ...process.env };

/** Loads .env and then the config, and points Pi at `agentDir`. Call it before anything imports Pi. */
export async function loadConfig(projectDir: string, proposed?: Partial<Stored>): Promise<Config> {
  await loadEnvironment(projectDir);
  const config = parseConfig(await importConfig(join(projectDir, CONFIG_FILE)), projectDir, proposed);
  process.env.PI_CODING_AGENT_DIR = config.agentDir;
  return config;
}

/** Loads .env, and sends this process's requests through the proxy that it or the environment names. */
export async function loadEnvironment(projectDir: string): Promise<void> {
  loadDotenv(join(projectDir, ".env"));
  const proxies = readProxies(process.env);
  if (!proxies) return;
  Object.assign(process.env, proxyVariables(proxies));
  (await import("../lib/proxy/install.ts")).installProxies(proxies);
}

async function importConfig(path: string): Promise<unknown> {
  if (!existsSync(path)) {
    throw new Problem(
      `config: there is no ${path}.`,
      "Run roundtable init to set up a model, its login and the Discord bot token, or change to the project's folder.",
    );
  }
  // Node would replace the letters that it cannot read, in prompts too, and say nothing.
  if (!isUtf8(readFileSync(path))) {
    throw new Problem(`config: ${CONFIG_FILE} is not UTF-8 text.`, "Save it again as UTF-8.");
  }
  const hooks = registerHooks({
    resolve(specifier, context, next) {
      // The config shares this copy of the package, so that it needs no node_modules or package.json beside it.
      if (specifier === "roundtable") return next(new URL("index.js", import.meta.url).href, context);
      const found = next(specifier, context);
      return found.url.endsWith(".ts") ? { ...found, format: "module-typescript" } : found;
    },
  });
  const module: { default?: unknown } = await import(pathToFileURL(path).href)
    .catch((cause: unknown) => {
      // The stack of a syntax error starts with the file and line.
      const line = /roundtable\.config\.ts:(\d+)/.exec((cause as Error | null)?.stack ?? "")?.[1];
      const where = line ? `line ${line} of ${CONFIG_FILE}` : CONFIG_FILE;
      throw new Problem(`config: ${where} cannot be loaded: ${explain(cause)}`, `Correct ${where}.`, { cause });
    })
    .finally(() => hooks.deregister());
  if (!module.default) {
    throw new Problem(`config: ${CONFIG_FILE} has no default export.`, 'Write export default { model: "..." }.');
  }
  return module.default;
}
