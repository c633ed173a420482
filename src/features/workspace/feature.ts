import { hiddenPaths } from "../../config/hidden.ts";
import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import { lazy } from "../../lib/async.ts";
import { type Check, check } from "../../lib/check.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { DAY } from "../../lib/time.ts";
import { commandJobs, jobTools, logsOf } from "./background.ts";
import { bashTool } from "./bash.ts";
import { fileTools } from "./file-tools.ts";
import { deleteLogs } from "./job-log.ts";
import type { ShellMode, ShellOptions } from "./shell.ts";

const LOGS_KEPT = 7 * DAY;

export async function* checks(config: Config, secrets: Secrets): AsyncGenerator<Check> {
  const { shell } = config;
  yield await check("shell", async () =>
    shell ? (await import("./check.ts")).checkShell(shellOptions(config, shell, secrets)) : "off",
  );
}

/** The agents' shell and files. */
export default function workspace(core: Core): Feature {
  const { config, secrets, versions, clock, log } = core;
  const mode = config.shell;
  const shell = lazy(async () => {
    const { openShell } = await import("./shell.ts");
    return openShell({ ...shellOptions(config, mode || "virtual", secrets), versions });
  });
  return {
    name: "workspace",
    tools: [...(mode ? [bashTool(core, mode, shell), ...jobTools(core)] : []), ...fileTools(core)],
    jobs: [commandJobs(core, shell)],
    inputs: { job: { followsUp: true } },
    async start() {
      if (mode !== "sandbox" && mode !== "host") return;
      // Beside the start. The shell is opened first, since it refuses a workspace that holds the bot's own files.
      shell()
        .then(() => versions.catchUp())
        .catch((error: unknown) => log.warn({ err: error }, "the workspace's versions were not brought up to date"));
    },
    tidy: () => deleteLogs(logsOf(core), clock() - LOGS_KEPT).then(() => false),
    close: async () => (await shell.loaded())?.close(),
  };
}

function shellOptions(config: Config, mode: ShellMode, secrets: Secrets): ShellOptions {
  const { env, domains } = config.sandbox;
  return {
    mode,
    workDir: config.workDir,
    seconds: config.limits.commandSeconds,
    hidden: hiddenPaths(config),
    domains,
    timeZone: config.timeZone,
    env: Array.isArray(env) ? Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""])) : env,
    redact: (text) => secrets.redact(text),
  };
}
