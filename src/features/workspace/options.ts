import { hiddenPaths } from "../../config/hidden.ts";
import type { Config } from "../../config/schema.ts";
import type { Secrets } from "../../lib/secrets.ts";
import type { ShellMode, ShellOptions } from "./shell.ts";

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
