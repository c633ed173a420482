import { mkdtempDisposable } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { assertHiddenOutside } from "../../config/hidden.ts";
import { chooseShell, testShell } from "./choose.ts";
import type { ShellOptions } from "./running/backend.ts";

/** Runs a real command, in a temporary folder so that nothing is created in the project. Throws if it fails. */
export async function checkShell(
  setting: Parameters<typeof chooseShell>[0],
  options: Omit<ShellOptions, "mode" | "tmpDir">,
): Promise<string> {
  await assertHiddenOutside(options.workDir, options.hidden);
  await using folder = await mkdtempDisposable(join(tmpdir(), "roundtable-check-"));
  const places = { workDir: join(folder.path, "work"), tmpDir: join(folder.path, "tmp") };
  const { shell, lacking } = await chooseShell(setting, { ...options, ...places });
  await testShell(shell).finally(() => shell.close());
  if (!lacking) return `The ${shell.mode} shell runs commands.`;
  return `Agents get the virtual shell, with no git or real programs. ${lacking}`;
}
