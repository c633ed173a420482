import { existsSync, readFileSync } from "node:fs";
import { registerHooks } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { parse } from "dotenv";
import { explain, Problem } from "../runtime/problem.ts";
import { parseConfig } from "./parse.ts";
import type { Config } from "./schema.ts";

export const CONFIG_FILE = "roundtable.config.ts";

/** Loads .env and then the config, and points Pi at `agentDir`. Call it before anything imports Pi. */
export async function loadConfig(projectDir: string): Promise<Config> {
  loadDotenv(join(projectDir, ".env"));
  const config = parseConfig(await importConfig(join(projectDir, CONFIG_FILE)), projectDir);
  process.env.PI_CODING_AGENT_DIR = config.agentDir;
  return config;
}

/** A variable that the environment already sets wins over the file. */
export function loadDotenv(path: string): void {
  if (!existsSync(path)) return;
  const text = readFileSync(path, "utf8");
  if (text.includes("\0")) throw new Problem("config .env: the file is not UTF-8 text.", "Save it again as UTF-8.");
  for (const [name, value] of Object.entries(parse(text))) {
    if (value.trim()) process.env[name] ||= value.trim();
  }
}

async function importConfig(path: string): Promise<unknown> {
  if (!existsSync(path)) {
    throw new Problem(`config: there is no ${path}.`, "Run roundtable init, or change to the project's folder.");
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
