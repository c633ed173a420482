import type { Config } from "../../config/schema.ts";
import { explain, Problem } from "../../lib/problem.ts";
import type { ShellOptions } from "./running/backend.ts";
import { openShell, type Shell } from "./shell.ts";

const TEST_SECONDS = 30;

export interface ChosenShell {
  shell: Shell;
  /** Why `auto` did not get the sandbox. */
  lacking?: string;
}

/** `auto` is the sandbox where a test command runs in it, and the virtual shell elsewhere. */
export async function chooseShell(
  setting: Exclude<Config["shell"], false>,
  options: Omit<ShellOptions, "mode">,
): Promise<ChosenShell> {
  const shell = openShell({ ...options, mode: setting === "auto" ? "sandbox" : setting });
  if (setting !== "auto") return { shell };
  try {
    await testShell(shell);
    return { shell };
  } catch (error) {
    await shell.close();
    return { shell: openShell({ ...options, mode: "virtual" }), lacking: explain(error) };
  }
}

export async function testShell(shell: Shell): Promise<void> {
  const { text, failed } = await shell.run({ text: "echo ready" }, new AbortController().signal, {
    seconds: TEST_SECONDS,
  });
  if (!failed && text.endsWith("ready")) return;
  throw new Problem(`The ${shell.mode} shell failed a test command: ${text}`, "Choose another shell in the config.");
}
