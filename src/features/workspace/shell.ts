import { mkdir, realpath } from "node:fs/promises";
import { assertHiddenOutside } from "../../config/hidden.ts";
import type { Redact } from "../../lib/files/pages.ts";
import type { Versions } from "../../lib/versions/versions.ts";
import type { ShellBackend, ShellCommand } from "./backend.ts";
import { Output } from "./output.ts";

/** Linux passes at most 128 KiB to a program in one piece. */
const MAX_COMMAND_BYTES = 100_000;

const NOT_STARTED = "[Stopped before it started.]";
const WAS_OFFLINE = ". It ran without the network and the owner's variables; if it needs them, set network: true";

export type ShellMode = "virtual" | "sandbox" | "host";

export interface ShellOptions {
  mode: ShellMode;
  /** Where every command starts. Created if it is missing. */
  workDir: string;
  /** The time limit of a command that is given none. */
  seconds: number;
  /** The bot's own files and folders, which the sandbox hides. `workDir` may be inside one, but may not hold one. */
  hidden: readonly string[];
  /** The hosts that sandboxed commands may reach. */
  domains: readonly string[];
  /** Variables for sandboxed commands. */
  env: Readonly<Record<string, string>>;
  timeZone: string;
  redact: Redact;
  versions?: Versions;
}

interface RunOptions {
  seconds?: number;
  onOutput?(text: string): void;
}

interface CommandResult {
  /** What the model reads: the output, and a last line that says how the command ended if it did not succeed. */
  text: string;
  failed: boolean;
  /** How it ended, without the output. */
  ending: string;
}

export interface Shell {
  /**
   * Runs a command in a fresh shell and gives a result, also when it fails, times out or is stopped.
   * Throws only if the command was not run.
   */
  run(command: ShellCommand, signal: AbortSignal, options?: RunOptions): Promise<CommandResult>;
  /** False only if the program is certainly not there. */
  has(program: string, signal: AbortSignal): Promise<boolean>;
  /** Ends the commands that are still running. */
  close(): Promise<void>;
}

export async function openShell(options: ShellOptions): Promise<Shell> {
  await assertHiddenOutside(options.workDir, options.hidden);
  await mkdir(options.workDir, { recursive: true });
  const backend = await openBackend({ ...options, workDir: await realpath(options.workDir) });
  const closing = new AbortController();
  const running = new Set<Promise<CommandResult>>();
  const present = new Set<string>();

  const run: Shell["run"] = (command, signal, { seconds = options.seconds, onOutput } = {}) => {
    const { versions, mode, redact } = options;
    const stop = AbortSignal.any([signal, closing.signal]);
    const work = (): Promise<CommandResult> => runWithinLimits(backend, command, stop, { seconds, redact, onOutput });
    // The virtual shell keeps its own versions, as it makes each change.
    const result =
      versions && command.author && mode !== "virtual" ? versions.watching(command.author, command.text, work) : work();
    running.add(result);
    return result.finally(() => running.delete(result));
  };

  return {
    run,
    async has(program, signal) {
      if (present.has(program) || !/^\w[\w.+-]*$/.test(program)) return true;
      const { text } = await run({ text: `type ${program} >/dev/null 2>&1 || echo missing` }, signal);
      if (!text.endsWith("missing")) present.add(program);
      return present.has(program);
    },
    async close(): Promise<void> {
      closing.abort();
      await Promise.allSettled(running);
      await backend.close?.();
    },
  };
}

async function openBackend(options: ShellOptions): Promise<ShellBackend> {
  switch (options.mode) {
    case "virtual":
      return new (await import("./virtual.ts")).VirtualBackend(options);
    case "sandbox":
      return (await import("./sandbox.ts")).sandboxBackend(options);
    case "host":
      return (await import("./host.ts")).hostBackend(options.workDir);
  }
}

async function runWithinLimits(
  backend: ShellBackend,
  command: ShellCommand,
  stop: AbortSignal,
  { seconds, redact, onOutput }: Pick<ShellOptions, "seconds" | "redact"> & RunOptions,
): Promise<CommandResult> {
  if (Buffer.byteLength(command.text) > MAX_COMMAND_BYTES) {
    throw new Error(`The command is over the limit of ${MAX_COMMAND_BYTES} bytes. Write long text to a file first.`);
  }
  if (command.text.includes("\0")) {
    throw new Error("The command holds a NUL character, which no shell accepts. Remove it.");
  }
  if (stop.aborted) return { text: NOT_STARTED, failed: true, ending: NOT_STARTED };

  const output = new Output(onOutput);
  const timeLimit = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const exitCode = await backend.run(command, output, AbortSignal.any([stop, timeLimit]));

  const text = output.text(redact).trimEnd();
  const failure = (note: string): CommandResult => ({
    text: text ? `${text}\n${note}` : note,
    failed: true,
    ending: note,
  });
  if (stop.aborted) return failure("[Stopped before it finished.]");
  if (timeLimit.aborted) return failure(`[Timed out after ${seconds} s and was ended.]`);
  if (exitCode !== 0) return failure(`[Exit code ${exitCode}${command.offline ? WAS_OFFLINE : ""}]`);
  return { text: text || "[Done, with no output.]", failed: false, ending: "[Exit code 0]" };
}
