import { join } from "node:path";
import { CONFIG_FILE } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import type { Secrets } from "../runtime/secrets.ts";
import type { ShellMode, ShellOptions } from "./shell.ts";

/** The bot's own files, which no tool may reach. */
export function hiddenPaths({ projectDir, agentDir, dataDir }: Config): string[] {
  return [join(projectDir, ".env"), join(projectDir, CONFIG_FILE), agentDir, dataDir];
}

export function shellOptions(config: Config, mode: ShellMode, secrets: Secrets): ShellOptions {
  const { env, domains } = config.sandbox;
  return {
    mode,
    workDir: config.workDir,
    seconds: config.limits.commandSeconds,
    hidden: hiddenPaths(config),
    domains,
    env: Array.isArray(env) ? Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""])) : env,
    redact: (text) => secrets.redact(text),
  };
}
