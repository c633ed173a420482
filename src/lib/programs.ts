import { type ChildProcess, type SpawnOptions, spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { getCompileCacheDir } from "node:module";
import { delimiter, dirname, extname, isAbsolute, join } from "node:path";
import { fileURLToPath } from "node:url";

/** Runs a command of this same installation in a process of its own. */
export function spawnRoundtable(command: string, options: SpawnOptions, args: string[] = []): ChildProcess {
  // In the bundle, every file is directly in dist/.
  const root = extname(import.meta.url) === ".ts" ? "../.." : "..";
  const launcher = fileURLToPath(new URL(`${root}/bin/roundtable.js`, import.meta.url));
  return spawn(process.execPath, [launcher, command, ...args], options);
}

/** All that real programs inherit from the bot: where programs are, with the bot's own Node first. */
export function minimalEnv(): { PATH: string } & NodeJS.ProcessEnv {
  const folders = [dirname(process.execPath), ...(process.env.PATH ?? "").split(delimiter)].filter(isAbsolute);
  return { PATH: [...new Set(folders)].join(delimiter), LANG: "C.UTF-8", TERM: "dumb", GIT_TERMINAL_PROMPT: "0" };
}

export function findProgram(name: string, path = minimalEnv().PATH): string | undefined {
  return path
    .split(delimiter)
    .map((folder) => join(folder, name))
    .find((file) => existsSync(file));
}

/** Has a thread or a child keep compiled code, if this process does. */
export function compileCacheEnv(): NodeJS.ProcessEnv {
  const folder = getCompileCacheDir();
  return folder ? { NODE_COMPILE_CACHE: folder } : {};
}

/** A worker's file lies beside the module that starts it, as TypeScript in the source and as JavaScript once built. */
export function workerFile(name: string, beside: string): URL {
  return new URL(`./${name}.worker${extname(beside)}`, beside);
}
