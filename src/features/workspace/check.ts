import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assertHiddenOutside } from "../../config/hidden.ts";
import { Problem } from "../../lib/problem.ts";
import { openShell, type ShellOptions } from "./shell.ts";

/** Runs a real command, in a temporary folder so that nothing is created in the project. Throws if it fails. */
export async function checkShell(options: ShellOptions): Promise<string> {
  await assertHiddenOutside(options.workDir, options.hidden);
  await using folder = await mkdtempDisposable(join(tmpdir(), "roundtable-check-"));
  const shell = await openShell({ ...options, workDir: folder.path, seconds: 30 });
  const { text, failed } = await shell
    .run({ text: "echo ready" }, new AbortController().signal)
    .finally(() => shell.close());
  if (!failed && text.endsWith("ready")) return `The ${options.mode} shell runs commands.`;
  throw new Problem(`The ${options.mode} shell failed a test command: ${text}`, "Choose another shell in the config.");
}
