import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { fileURLToPath } from "node:url";

/** Runs a command of this same installation in a process of its own. */
export function spawnRoundtable(command: string, options: SpawnOptions): ChildProcess {
  // In the bundle, every file is directly in dist/.
  const launcher = fileURLToPath(new URL("../bin/roundtable.js", import.meta.url));
  return spawn(process.execPath, [launcher, command], options);
}
