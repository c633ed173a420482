import { mkdir, realpath } from "node:fs/promises";
import { assertHiddenOutside } from "../../config/hidden.ts";
import type { Redact } from "../../lib/files/pages.ts";
import type { ShellBackend } from "./backend.ts";
import { Output } from "./output.ts";

/** Linux passes at most 128 KiB to a program in one piece. */
const MAX_COMMAND_BYTES = 100_000;

export type ShellMode = "virtual" | "sandbox" | "host";

export interface ShellOptions {
  mode: ShellMode;
  /** Where every command starts. Created if it is missing. */
  workDir: string;
  /** The time limit of one command. */
  seconds: number;
  /** The bot's own files and folders, which the sandbox hides. `workDir` may be inside one, but may not hold one. */
  hidden: readonly string[];
  /** The hosts that sandboxed commands may reach. */
  domains: readonly string[];
  /** Variables for sandboxed commands. */
  env: Readonly<Record<string, string>>;
  redact: Redact;
}

export interface CommandResult {
  /** What the model reads: the output, and a last line that says how the command ended if it did not succeed. */
  text: string;
  failed: boolean;
}

export interface Shell {
  /**
   * Runs a command in a fresh shell and gives a result, also when it fails, times out or is stopped.
   * Throws only if the command was not run. `readable` lists folders that it may read besides the workspace.
   */
  run(command: string, signal: AbortSignal, readable?: string[]): Promise<CommandResult>;
  /** Ends the commands that are still running. */
  close(): Promise<void>;
}

export async function openShell(options: ShellOptions): Promise<Shell> {
  await assertHiddenOutside(options.workDir, options.hidden);
  await mkdir(options.workDir, { recursive: true });
  const backend = await openBackend({ ...options, workDir: await realpath(options.workDir) });
  const closing = new AbortController();
  const running = new Set<Promise<CommandResult>>();

  return {
    run(command: string, signal: AbortSignal, readable: string[] = []): Promise<CommandResult> {
      const result = runWithinLimits(backend, command, AbortSignal.any([signal, closing.signal]), readable, options);
      running.add(result);
      return result.finally(() => running.delete(result));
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
      return new (await import("./virtual.ts")).VirtualBackend(options.workDir);
    case "sandbox":
      return (await import("./sandbox.ts")).sandboxBackend(options);
    case "host":
      return (await import("./host.ts")).hostBackend(options.workDir);
  }
}

async function runWithinLimits(
  backend: ShellBackend,
  command: string,
  stop: AbortSignal,
  readable: string[],
  { seconds, redact }: ShellOptions,
): Promise<CommandResult> {
  if (Buffer.byteLength(command) > MAX_COMMAND_BYTES) {
    throw new Error(`The command is over the limit of ${MAX_COMMAND_BYTES} bytes. Write long text to a file first.`);
  }
  if (command.includes("\0")) throw new Error("The command holds a NUL character, which no shell accepts. Remove it.");
  if (stop.aborted) return { text: "[Stopped before it started.]", failed: true };

  const output = new Output();
  const timeLimit = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const exitCode = await backend.run(command, output, AbortSignal.any([stop, timeLimit]), readable);

  const text = output.text(redact).trimEnd();
  const failure = (note: string): CommandResult => ({ text: text ? `${text}\n${note}` : note, failed: true });
  if (stop.aborted) return failure("[Stopped before it finished.]");
  if (timeLimit.aborted) return failure(`[Timed out after ${seconds} s and was ended.]`);
  if (exitCode !== 0) return failure(`[Exit code ${exitCode}]`);
  return { text: text || "[Done, with no output.]", failed: false };
}
