import { homedir } from "node:os";
import { minimalEnv } from "../../lib/programs.ts";
import type { ShellBackend } from "./backend.ts";
import { runProgram } from "./process.ts";

/** Runs commands as the bot's user, with nothing hidden but the bot's environment. The hold is the only guard. */
export function hostBackend(workDir: string): ShellBackend {
  const env = { ...minimalEnv(), HOME: homedir() };
  return {
    run: ({ text }, output, signal) => runProgram({ argv: ["bash", "-c", text], cwd: workDir, env }, output, signal),
  };
}
