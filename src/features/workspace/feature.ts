import { basename } from "node:path";
import { z } from "zod";
import type { Config } from "../../config/schema.ts";
import type { Core } from "../../core/core.ts";
import { type Feature, type TurnTool, turnTool } from "../../core/feature.ts";
import { lazy } from "../../lib/async.ts";
import { type Check, check } from "../../lib/check.ts";
import { Workspace } from "../../lib/files/confined.ts";
import type { Secrets } from "../../lib/secrets.ts";
import { plain } from "../../lib/text/fence.ts";
import { small } from "../../lib/text/words.ts";
import { shellOptions } from "./options.ts";
import type { Shell, ShellMode } from "./shell.ts";

/** What Discord lets a bot upload. */
const LARGEST_FILE = 10 * 2 ** 20;

const SHELLS: Record<ShellMode, string> = {
  virtual:
    "It is an emulated shell with text tools, sqlite3, python3 and node (standard library only), and no network or git.",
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

function fileTools({ config, secrets, outbox }: Core): TurnTool[] {
  const workspace = new Workspace(config.workDir, (text) => secrets.redact(text));
  const path = z.string();
  return [
    turnTool({
      name: "read",
      description: "Read a text file in the workspace. offset and limit count lines.",
      parameters: z.object({ path, offset: z.number().min(1).optional(), limit: z.number().min(1).optional() }),
      everyday: true,
      run: ({ path, ...range }, { room }) => workspace.read(path, { ...range, room }),
    }),
    turnTool({
      name: "write",
      description: "Create or replace a file in the workspace.",
      parameters: z.object({ path, content: z.string() }),
      everyday: true,
      run: ({ path, content }) => workspace.write(path, content).then(() => `Wrote ${path}.`),
    }),
    turnTool({
      name: "edit",
      description: "Replace text in a workspace file. oldText must occur exactly once.",
      parameters: z.object({ path, oldText: z.string(), newText: z.string() }),
      everyday: true,
      run: ({ path, oldText, newText }) => workspace.edit(path, oldText, newText).then(() => `Edited ${path}.`),
    }),
    turnTool({
      name: "send_file",
      description: "Post a workspace file in this chat.",
      parameters: z.object({ path }),
      async run({ path }, call) {
        const file = { name: basename(path), bytes: await workspace.bytes(path, LARGEST_FILE) };
        const post = { speaker: call.agent, text: small(plain(secrets.redact(path))), file };
        return call.commit(() => outbox.say(`file/${call.key}`, call.turn.conversation.id, post).then(() => "Sent."));
      },
    }),
  ];
}
