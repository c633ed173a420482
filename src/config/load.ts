import { isUtf8 } from "node:buffer";
import { existsSync, readFileSync, statSync } from "node:fs";
import { registerHooks } from "node:module";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { explain, Problem } from "../runtime/problem.ts";
import { readVariables } from "./dotenv.ts";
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
  if (!existsSync(path)) {
    if (existsSync(`${path}.txt`))
      throw new Problem("config .env: the file was saved as .env.txt.", "Rename it to .env.");
    return;
  }
  if (statSync(path).isDirectory()) {
    throw new Problem("config .env: it is a folder.", "Move it away, and make .env a file of NAME=value lines.");
  }
  for (const [name, value] of Object.entries(readVariables(readFileSync(path, "utf8")))) process.env[name] ||= value;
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
