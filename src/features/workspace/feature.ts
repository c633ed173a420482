import { homedir } from "node:os";
import { join, resolve } from "node:path";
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
import { chooseShell } from "./choose.ts";
import { fileTools } from "./file-tools.ts";
import { instructions } from "./instructions.ts";
import { deleteOlder } from "./leftovers.ts";
import type { ShellOptions } from "./running/backend.ts";

const LOGS_KEPT = 7 * DAY;
const TMP_KEPT = 30 * DAY;

export async function* checks(config: Config, secrets: Secrets): AsyncGenerator<Check> {
  const { shell } = config;
  yield await check("shell", async () =>
    shell ? (await import("./check.ts")).checkShell(shell, shellOptions(config, secrets)) : "off",
  );
}

/** The agents' shell and files. */
export default function workspace(core: Core): Feature {
  const { config, secrets, versions, clock, log } = core;
  const options = { ...shellOptions(config, secrets), versions };
  const shell = lazy(async () => {
    const { shell, lacking } = await chooseShell(config.shell || "virtual", options);
    if (config.shell === "auto") log.info(`agents get the ${shell.mode} shell${lacking ? `. ${lacking}` : ""}`);
    return shell;
  });
  const files = fileTools(core);
  const all = lazy(async () => [bashTool(core, await shell()), ...jobTools(core), ...files]);
  return {
    name: "workspace",
    ...instructions(core),
    tools: config.shell ? all : files,
    jobs: [commandJobs(core, shell)],
    inputs: { job: { followsUp: true } },
    async start() {
      // Beside the start, so that no message waits for it.
      shell()
        .then((chosen) => chosen.prepare())
        .catch((error: unknown) => log.warn({ err: error }, "the workspace's versions were not brought up to date"));
    },
    async tidy() {
      await deleteOlder(logsOf(core), clock() - LOGS_KEPT);
      await deleteOlder(options.tmpDir, clock() - TMP_KEPT);
      return false;
    },
    close: async () => (await shell.loaded())?.close(),
  };
}

function shellOptions(config: Config, secrets: Secrets): Omit<ShellOptions, "mode"> {
  const { workDir, projectDir, dataDir, timeZone, sandbox } = config;
  const { env } = sandbox;
  return {
    ...{ workDir, projectDir, timeZone },
    tmpDir: join(dataDir, "shell", "tmp"),
    seconds: config.limits.commandSeconds,
    hidden: hiddenPaths(config),
    readable: sandbox.readable.map((path) => resolve(projectDir, path.replace(/^~(?=\/)/, homedir()))),
    env: Array.isArray(env) ? Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""])) : env,
    redact: (text) => secrets.redact(text),
  };
}
