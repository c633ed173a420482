import { homedir } from "node:os";
import { resolve } from "node:path";
import { hiddenPaths } from "../../config/hidden.ts";
import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Scope } from "../../core/scope/scope.ts";
import type { WorkFolders } from "../../core/scope/workspaces.ts";
import type { ScopedShell } from "../../core/shell.ts";
import { lazy } from "../../lib/async.ts";
import { type Check, check } from "../../lib/check.ts";
import { memoize } from "../../lib/memoize.ts";
import { realLocation } from "../../lib/paths.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { DAY, MINUTE } from "../../lib/time.ts";
import { commandJobs, jobTools, logsOf } from "./background.ts";
import { BASH, bashTool } from "./bash.ts";
import { chooseShell } from "./choose.ts";
import { fileTools } from "./file-tools.ts";
import { instructions } from "./instructions.ts";
import { deleteOlder } from "./leftovers.ts";
import type { ShellOptions } from "./running/backend.ts";
import { sendFileTool } from "./send-file.ts";
import { openShell, type Shell } from "./shell.ts";

const LOGS_KEPT = 7 * DAY;
const TMP_KEPT = 30 * DAY;

export async function* checks(config: Config, secrets: Secrets): AsyncGenerator<Check> {
  const { shell } = config;
  yield await check("shell", async () =>
    shell ? (await import("./check.ts")).checkShell(shell, shellOptions(config, secrets)) : "off",
  );
}

/** The agents' shell and files. */
export default function workspace(
  core: Core<"chat" | "turns" | "workspace" | "team">,
): Feature<"plan" | "prompt" | "tools" | "calls" | "chat" | "process"> {
  const { config, secrets, workspaces, clock, log } = core;
  const options = { ...shellOptions(config, secrets), ...workspaces.team };
  const shell = lazy(async () => {
    const { shell, lacking } = await chooseShell(config.shell || "virtual", options);
    if (config.shell === "auto") log.info(`agents get the ${shell.mode} shell${lacking ? `. ${lacking}` : ""}`);
    return shell;
  });
  const others = new Map<WorkFolders, Shell>();

  /** Every workspace has a shell of the kind that was chosen for the team's. */
  async function shellIn(scope: Scope): Promise<Shell> {
    const [folders, teams] = [workspaces.of(scope), await shell()];
    if (folders === workspaces.team) return teams;
    const borrowed = scope.repository ? [await realLocation(workspaces.objectsOf(scope.repository))] : [];
    const readable = [...options.readable, ...borrowed];
    const particular = { ...folders, readable, isCheckout: scope.repository !== undefined, restsAfter: MINUTE };
    const own = others.get(folders) ?? openShell({ ...options, ...particular, mode: teams.mode });
    others.set(folders, own);
    return own;
  }

  const files = [...fileTools(core), sendFileTool(core)];
  const toolsWith = memoize((shell: Shell) => [bashTool(core, shell), ...jobTools(core), ...files]);
  const forFeatures: ScopedShell = {
    tool: { name: BASH },
    mode: async () => (await shell()).mode,
    whyHeld: async (scope, command, call) => bashTool(core, await shellIn(scope)).hold?.({ command }, call),
    connect: async (scope, port) => (await shellIn(scope)).connect(port),
    run: async (scope, { seconds, ...command }, signal) => (await shellIn(scope)).run(command, signal, { seconds }),
  };
  return {
    name: "workspace",
    shell: config.shell ? forFeatures : undefined,
    ...instructions(core),
    tools: config.shell ? async (attempt) => toolsWith(await shellIn(attempt?.turn.conversation.scope ?? {})) : files,
    jobs: [commandJobs(core, shellIn)],
    inputs: { job: { followsUp: true } },
    async start() {
      // Beside the start, so that no message waits for it.
      shell()
        .then((chosen) => chosen.prepare())
        .catch((error: unknown) => log.warn({ err: error }, "the workspace's versions were not brought up to date"));
    },
    async tidy() {
      await deleteOlder(logsOf(core), clock() - LOGS_KEPT);
      for (const { tmpDir } of workspaces.all()) await deleteOlder(tmpDir, clock() - TMP_KEPT);
      return false;
    },
    async close() {
      await Promise.all([await shell.loaded(), ...others.values()].map((each) => each?.close()));
    },
  };
}

function shellOptions(config: Config, secrets: Secrets): Omit<ShellOptions, "mode" | "tmpDir"> {
  const { workDir, projectDir, timeZone, sandbox } = config;
  const { env } = sandbox;
  return {
    ...{ workDir, projectDir, timeZone },
    seconds: config.limits.commandSeconds,
    hidden: hiddenPaths(config),
    readable: sandbox.readable.map((path) => resolve(projectDir, path.replace(/^~(?=\/)/, homedir()))),
    env: Array.isArray(env) ? Object.fromEntries(env.map((name) => [name, process.env[name] ?? ""])) : env,
    redact: (text) => secrets.redact(text),
  };
}
