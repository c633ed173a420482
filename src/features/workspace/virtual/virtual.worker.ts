import { parentPort, workerData } from "node:worker_threads";
import { Bash, type ExecResult } from "just-bash";
import { DAY } from "../../../lib/time.ts";
import { Copies } from "../../../lib/versions/copies.ts";
import { Recorder } from "../../../lib/versions/recorder.ts";
import type { ShellCommand } from "../running/backend.ts";
import { MAX_DATA_BYTES, WorkspaceFs } from "./files.ts";
import { BOOTSTRAP } from "./javascript-bootstrap.ts";
import { localize } from "./locale.ts";
import { programs } from "./programs.ts";
import { rewrites } from "./rewrite.ts";
import { shebangs } from "./shebang.ts";
import { ShellFs } from "./shell-files.ts";
import { Terminal } from "./terminal.ts";
import { REAL_SHELL } from "./tool.ts";
import { unzip } from "./unzip.ts";

export interface VirtualOptions {
  workDir: string;
  timeZone: string;
  /** A folder that is mounted at /tmp. */
  tmpDir: string;
  versionsDir?: string;
}

/** Output, and then the command's end. */
export type VirtualMessage = string | { exitCode: number };

/** The command's own time limit, and the thread's memory, are what bound it. */
const MANY = 1e9;
const LIMITS = {
  maxOutputSize: MAX_DATA_BYTES,
  maxExecutionTimeMs: DAY,
  maxPythonTimeoutMs: DAY,
  maxJsTimeoutMs: DAY,
  maxExtensionCleanupTimeMs: 900,
  maxAwkIterations: MANY,
  maxSedIterations: MANY,
  maxLoopIterations: MANY,
  maxCommandCount: MANY,
  maxArrayElements: MANY,
  maxWorkUnits: MANY,
};
const ABORTED = /^[\w-]+: .*execution aborted\n/gim;
/** It would match files too, and only a pattern that is written in place can be mended. */
const FOLDERS_IN_VARIABLE = /\b(\w+)=(['"]?)[^\s;]*\*\/\2[\s;](?=.*(?<=\s)\$\{?\1\b)/s;
const LACKS_SOMETHING =
  /command not found|not (supported|available)|limit exceeded|exceeded .*limit|too many|start new thread|index out of bounds/i;

const { workDir, tmpDir, timeZone, versionsDir }: VirtualOptions = workerData;
let running = new AbortController();

localize(timeZone);

function send(message: VirtualMessage): void {
  if (message) parentPort?.postMessage(message);
}

async function run({ text, cwd = workDir, author, readable = [] }: ShellCommand): Promise<number> {
  running = new AbortController();
  const recorder =
    author && versionsDir ? new Recorder(new Copies(versionsDir), author.log, author.approved) : undefined;
  const workspace = new WorkspaceFs(workDir, recorder);
  let refusal: string | undefined;
  let recent = "";
  const print = (output: string): void => {
    const told = running.signal.aborted ? output.replace(ABORTED, "") : output;
    recent = (recent + told).slice(-10_000);
    send(told);
  };
  const refuse = (reason: string): void => {
    refusal ??= reason;
    running.abort();
  };

  const terminal = new Terminal(print);
  const fs = new ShellFs({ command: text, workDir, workspace, tmpDir, readable, terminal, refuse });
  const bash = new Bash({
    fs,
    cwd,
    env: { HOME: workDir, TZ: timeZone },
    python: true,
    javascript: { bootstrap: BOOTSTRAP, invokeTool: (_, request) => fs.bridge.answer(request) },
    customCommands: [...programs(fs, refuse), unzip],
    executionLimits: LIMITS,
  });
  for (const plugin of [shebangs, rewrites, terminal]) bash.registerTransformPlugin(plugin);
  if (FOLDERS_IN_VARIABLE.test(text)) refuse("bash: a pattern that ends in a slash cannot come from a variable");
  const { stdout, stderr, exitCode } = await bash
    .exec(text, { rawScript: true, signal: running.signal })
    // just-bash throws some of a command's own failures, such as a redirection that is refused.
    .catch((error: Error): ExecResult => ({ stdout: "", stderr: `bash: ${error.message}\n`, exitCode: 1 }));
  fs.bridge.close();
  recorder?.end();

  print(stdout + stderr);
  // Commands such as `rm -f` keep an error to themselves, and any can have its errors sent elsewhere.
  const refusals = [...workspace.refusals, ...(refusal ? [refusal] : [])];
  const notes = refusals.filter((reason) => !recent.includes(reason));
  if (refusal) notes.push(`The command was ended there. ${REAL_SHELL}`);
  else if (
    !recent.includes(REAL_SHELL) &&
    (/^bash: .*command not found/m.test(recent) || (exitCode && LACKS_SOMETHING.test(recent)))
  )
    notes.push(REAL_SHELL);
  if (notes.length > 0) send(`${/[^\n]$/.test(recent) ? "\n" : ""}${notes.join("\n")}\n`);
  return refusal ? 1 : exitCode || Number(refusals.length > 0);
}

parentPort?.on("message", async (command: ShellCommand | "stop") => {
  if (command === "stop") running.abort();
  else send({ exitCode: await run(command) });
});
