import { existsSync } from "node:fs";
import { mkdir, mkdtempDisposable, realpath } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import type { Redact } from "../../lib/files/pages.ts";
import { Problem } from "../../lib/problem.ts";
import { minimalEnv, workerFile } from "../../lib/programs.ts";
import type { ShellBackend, ShellCommand } from "./backend.ts";
import type { Output } from "./output.ts";
import { runProgram } from "./process.ts";
import type { SandboxJob } from "./sandbox.worker.ts";

const PROGRAMS = ["node", "git", "python3", "bash", "socat"];
const LOOPBACK = ["localhost", "127.0.0.1"];

const FIX =
  "On Linux, install bubblewrap, socat and ripgrep and allow unprivileged user namespaces (Docker and Ubuntu 24.04 " +
  'restrict them). Check sandbox.domains, or set shell: "virtual", which needs nothing installed.';

/**
 * The first thing to run inside the sandbox. It leaves a mark, which tells a command that failed from a sandbox that
 * never started. Its inputs come as variables, so that no text is ever spliced into a script.
 */
const ENTRY = `
cd "$RT_WORK_DIR" && : > "$RT_SCRATCH/started" || exit
export HOME="$RT_WORK_DIR" TMPDIR="$RT_SCRATCH/tmp" NO_PROXY="$RT_NO_PROXY" no_proxy="$RT_NO_PROXY"
export NODE_USE_ENV_PROXY=1
export -n RT_WORK_DIR RT_SCRATCH RT_NO_PROXY RT_COMMAND
exec bash -c "$RT_COMMAND"
`;

interface SandboxOptions {
  workDir: string;
  hidden: readonly string[];
  domains: readonly string[];
  env: Readonly<Record<string, string>>;
  redact: Redact;
}

/**
 * sandbox-runtime keeps global state, installs signal handlers and starts relays of its own, so it runs in a process
 * per command. That process never has the bot's environment, and ends with the command or the bot.
 */
export async function sandboxBackend({ workDir, hidden, domains, env, redact }: SandboxOptions): Promise<ShellBackend> {
  const baseEnv = { ...minimalEnv(), HOME: homedir() };
  const programFolders = await findProgramFolders(env.PATH ?? baseEnv.PATH);
  // The sandbox has a loopback of its own. A name listed in `domains` means the machine's, behind the proxy.
  const ownLoopback = LOOPBACK.filter((name) => !domains.some((domain) => domain.split(":")[0] === name));

  async function run(
    { text, offline, readable = [] }: ShellCommand,
    output: Output,
    signal: AbortSignal,
  ): Promise<number> {
    await using folder = await mkdtempDisposable(join(await realpath(tmpdir()), "roundtable-"));
    const scratch = join(folder.path, "scratch");
    const relays = join(folder.path, "relays");
    await mkdir(join(scratch, "tmp"), { recursive: true });
    await mkdir(relays);

    const job: SandboxJob = {
      script: ENTRY,
      domains: offline ? [] : [...domains],
      hidden: [homedir(), "/tmp", ...hidden.map((path) => resolve(path))],
      readable: [relays, ...programFolders, ...readable],
      writable: [workDir, scratch],
    };
    const argv = [process.execPath, fileURLToPath(workerFile("sandbox", import.meta.url)), JSON.stringify(job)];
    const inputs = {
      RT_WORK_DIR: workDir,
      RT_SCRATCH: scratch,
      RT_NO_PROXY: (offline ? LOOPBACK : ownLoopback).join(),
      RT_COMMAND: text,
    };
    // Started in workDir, the library would litter it with placeholder dotfiles and lock each repository's settings.
    const program = { argv, cwd: relays, env: { ...baseEnv, ...(!offline && env), ...inputs, TMPDIR: relays } };
    const exitCode = await runProgram(program, output, signal);

    if (exitCode === 0 || signal.aborted || existsSync(join(scratch, "started"))) return exitCode;
    const reason = output.text(redact).trim();
    throw new Problem(`The sandbox could not start, so the command was not run: ${reason}`, FIX);
  }

  return { run };
}

/** Programs installed under the home directory (by nvm or conda, say) need their code readable, and no more. */
async function findProgramFolders(searchPath: string): Promise<string[]> {
  const candidates = searchPath.split(delimiter).flatMap((folder) => PROGRAMS.map((name) => join(folder, name)));
  const programs = await Promise.all(candidates.filter((path) => existsSync(path)).map((path) => realpath(path)));
  const bins = new Set(programs.map((path) => dirname(path)).filter((folder) => basename(folder) === "bin"));
  const folders = [...bins].flatMap((bin) => [bin, join(bin, "../lib"), join(bin, "../libexec")]);
  return [process.execPath, ...folders.filter((folder) => existsSync(folder))];
}
