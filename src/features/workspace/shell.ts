import { existsSync } from "node:fs";
import { mkdir, readdir, realpath } from "node:fs/promises";
import type { Socket } from "node:net";
import { assertHiddenOutside } from "../../config/hidden.ts";
import { lazy } from "../../lib/async.ts";
import type { ShellBackend, ShellCommand, ShellMode, ShellOptions } from "./running/backend.ts";
import { Output } from "./running/output.ts";

/** Linux passes at most 128 KiB to a program in one piece. */
const MAX_COMMAND_BYTES = 100_000;

const NOT_STARTED = "[Stopped before it started.]";
const WAS_OFFLINE = ". It ran without the network and the owner's variables; if it needs them, set network: true";

const MOST_HOSTS = 10;

interface RunOptions {
  seconds?: number;
  onOutput?(text: string): void;
  /** For a job: whether the turn that started it is still going on. */
  isInTurn?(): Promise<boolean>;
}

interface CommandResult {
  /** What the model reads: the output, and a last line that says how the command ended if it did not succeed. */
  text: string;
  failed: boolean;
  /** How it ended, without the output. */
  ending: string;
  /** The hosts that it was kept from. */
  refused: string[];
}

export interface Shell {
  mode: ShellMode;
  workDir: string;
  /** Does ahead of time what would slow the first command. */
  prepare(): Promise<void>;
  /**
   * Runs a command in a fresh shell and gives a result, also when it fails, times out or is stopped.
   * Throws only if the command was not run.
   */
  run(command: ShellCommand, signal: AbortSignal, options?: RunOptions): Promise<CommandResult>;
  /** False only if the program is certainly not there. */
  has(program: string, signal: AbortSignal): Promise<boolean>;
  connect(port: number): Promise<Socket | undefined>;
  /** Ends the commands that are still running. */
  close(): Promise<void>;
}

/** Nothing is loaded or created before the first command. */
export function openShell(options: ShellOptions): Shell {
  async function open(): Promise<ShellBackend> {
    await assertHiddenOutside(options.workDir, options.hidden);
    const made = (path: string, mode?: number): Promise<string> =>
      mkdir(path, { recursive: true, mode }).then(() => realpath(path));
    return openBackend({ ...options, workDir: await made(options.workDir), tmpDir: await made(options.tmpDir, 0o700) });
  }

  async function rest(): Promise<void> {
    const opening = backend.loaded();
    backend = lazy(open);
    await opening?.then(
      (opened) => opened.close?.(),
      () => {},
    );
  }

  let backend = lazy(open);
  const idle = options.restsAfter && setTimeout(() => running.size === 0 && rest(), options.restsAfter).unref();
  const closing = new AbortController();
  const running = new Set<Promise<CommandResult>>();
  const present = new Set<string>();

  const run: Shell["run"] = (command, signal, { seconds = options.seconds, onOutput, isInTurn } = {}) => {
    const { versions, mode, redact } = options;
    const stop = AbortSignal.any([signal, closing.signal]);
    // A task's workspace is removed once its work is merged, and people may go on talking there.
    if (idle && running.size === 0 && !existsSync(options.workDir)) void rest();
    const result = backend().then((opened) => {
      const work = (): Promise<CommandResult> => runWithinLimits(opened, command, stop, { seconds, redact, onOutput });
      // The virtual shell keeps its own versions, as it makes each change.
      return versions && command.author && mode !== "virtual"
        ? versions.watching(command.author, work, isInTurn)
        : work();
    });
    running.add(result);
    return result.finally(() => {
      running.delete(result);
      if (idle) idle.refresh();
    });
  };

  return {
    mode: options.mode,
    workDir: options.workDir,
    run,
    async prepare() {
      if (options.mode === "virtual") return;
      // First, since it refuses a workspace that holds the bot's own files.
      await backend();
      if ((await readdir(options.workDir)).length > 0) await options.versions?.catchUp();
    },
    async has(program, signal) {
      if (present.has(program) || !/^\w[\w.+-]*$/.test(program)) return true;
      const { text } = await run({ text: `type ${program} >/dev/null 2>&1 || echo missing` }, signal);
      if (!text.endsWith("missing")) present.add(program);
      return present.has(program);
    },
    connect: async (port) => (running.size > 0 ? (await backend()).connect?.(port) : undefined),
    async close(): Promise<void> {
      closing.abort();
      await Promise.allSettled(running);
      await rest();
    },
  };
}

async function openBackend(options: ShellOptions): Promise<ShellBackend> {
  switch (options.mode) {
    case "virtual":
      return new (await import("./virtual/virtual.ts")).VirtualBackend(options);
    case "sandbox":
      return (await import("./sandbox/sandbox.ts")).sandboxBackend(options);
    case "host":
      return (await import("./host.ts")).hostBackend(options);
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
  if (stop.aborted) return { text: NOT_STARTED, failed: true, ending: NOT_STARTED, refused: [] };

  const output = new Output(onOutput);
  const timeLimit = AbortSignal.timeout(Math.ceil(seconds * 1000));
  const refused: string[] = [];
  const exitCode = await backend.run(command, output, AbortSignal.any([stop, timeLimit]), (host) => {
    if (refused.length < MOST_HOSTS && !refused.includes(host)) refused.push(host);
  });
  if (refused.length > 0) output.add(`\n[The sandbox kept it from ${refused.join(", ")}.]`);

  const text = output.text(redact).trimEnd();
  const failure = (note: string): CommandResult => ({
    text: text ? `${text}\n${note}` : note,
    failed: true,
    ending: note,
    refused,
  });
  if (stop.aborted) return failure("[Stopped before it finished.]");
  if (timeLimit.aborted) return failure(`[Timed out after ${seconds} s and was ended.]`);
  if (exitCode !== 0) return failure(`[Exit code ${exitCode}${command.offline ? WAS_OFFLINE : ""}]`);
  return { text: text || "[Done, with no output.]", failed: false, ending: "[Exit code 0]", refused };
}
