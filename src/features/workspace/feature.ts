import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import { type Feature, type TurnTool, turnTool } from "../../core/feature.ts";
import { lazy } from "../../lib/async.ts";
import { type Check, check } from "../../lib/check.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { fileTools } from "./file-tools.ts";
import { shellOptions } from "./options.ts";
import type { Shell, ShellMode } from "./shell.ts";

const SHELLS: Record<ShellMode, string> = {
  virtual:
    "It is an emulated shell with text tools, unzip, sqlite3, python3 and node (standard library only), and no network or git.",
  sandbox: "Real programs run, in a sandbox with little or no network.",
  host: "It runs on the bot's machine.",
};

/** In the virtual shell their code reaches the workspace alone, where undo covers it. */
const EMULATED = /^(python3?|node|js-exec)$/;

export async function* checks(config: Config, secrets: Secrets): AsyncGenerator<Check> {
  const { shell } = config;
  yield await check("shell", async () =>
    shell ? (await import("./check.ts")).checkShell(shellOptions(config, shell, secrets)) : "off",
  );
}

/** The agents' shell and files. */
export default function workspace(core: Core): Feature {
  const { config, secrets } = core;
  const mode = config.shell;
  const shell = lazy(async () => {
    const { openShell } = await import("./shell.ts");
    return openShell(shellOptions(config, mode || "virtual", secrets));
  });
  return {
    name: "workspace",
    tools: [...(mode ? [bashTool(core, mode, shell)] : []), ...fileTools(core)],
    close: async () => (await shell.loaded())?.close(),
  };
}

function bashTool({ team, skills }: Core, mode: ShellMode, shell: () => Promise<Shell>): TurnTool {
  return turnTool({
    name: "bash",
    description: `Run a command. Each starts afresh in the workspace, where files persist. ${SHELLS[mode]}`,
    parameters: z.object({ command: z.string() }),
    everyday: true,
    consequential: mode !== "virtual",
    async hold({ command }) {
      if (mode === "host") return "it would run on the bot's machine, with no sandbox.";
      return (await import("./danger.ts")).whyHeld(command, mode === "virtual" ? EMULATED : undefined);
    },
    async run({ command }, { agent, signal }) {
      const folders = skills.carriedBy(await team.agent(agent)).map(({ baseDir }) => baseDir);
      return (await shell()).run(command, signal, folders);
    },
  });
}
