import { homedir } from "node:os";
import { minimalEnv } from "../../lib/programs.ts";
import type { ShellBackend, ShellOptions } from "./running/backend.ts";
import { runProgram, zoneVariable } from "./running/process.ts";

/** Runs commands as the bot's user, with nothing hidden but the bot's environment. The hold is the only guard. */
export function hostBackend({ workDir, timeZone }: ShellOptions): ShellBackend {
  return {
    run({ text, cwd = workDir }, output, signal) {
      const env = { ...minimalEnv(), HOME: homedir(), TZ: zoneVariable(timeZone) };
      return runProgram({ argv: ["bash", "-c", text], cwd, env }, output, signal);
    },
  };
}
