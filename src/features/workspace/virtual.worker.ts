import { parentPort, workerData } from "node:worker_threads";
import { Bash, InMemoryFs, OverlayFs } from "just-bash";
import { DAY } from "../../lib/time.ts";
import { Copies } from "../../lib/versions/copies.ts";
import { Recorder } from "../../lib/versions/recorder.ts";
import { JAVASCRIPT, node, ShellFs } from "./javascript.ts";
import { PYTHON } from "./python.ts";
import type { ShellCommand } from "./running/backend.ts";
import { runByShebang, shebangs } from "./shebang.ts";
import { unzip } from "./unzip.ts";
import { WorkspaceFs } from "./virtual-files.ts";

export interface VirtualResult {
  text: string;
  exitCode: number;
}

const MAX_DATA_BYTES = 64 * 1024 * 1024;

const { workDir, versionsDir }: { workDir: string; versionsDir?: string } = workerData;

/** The workspace is mounted at its real path. Everything around it is in memory and lasts for one command. */
function createBash(workspace: WorkspaceFs, readable: string[]): Bash {
  const surroundings = new InMemoryFs(undefined, { maxTotalBytes: MAX_DATA_BYTES });
  // Given a bare file system, just-bash furnishes it with /bin, /dev and /tmp.
  new Bash({ fs: surroundings });
  const readOnly = readable.map((root) => ({
    mountPoint: root,
    filesystem: new OverlayFs({ root, mountPoint: "/", readOnly: true, maxFileReadSize: MAX_DATA_BYTES }),
  }));
  const fs = new ShellFs({ base: surroundings, mounts: [{ mountPoint: workDir, filesystem: workspace }, ...readOnly] });
  const bash = new Bash({
    fs,
    cwd: workDir,
    env: { HOME: workDir },
    python: true,
    javascript: JAVASCRIPT,
    customCommands: [...PYTHON, node(fs), runByShebang, unzip],
    // The command's own time limit ends the thread.
    executionLimits: { maxOutputSize: MAX_DATA_BYTES, maxPythonTimeoutMs: DAY, maxJsTimeoutMs: DAY },
  });
  bash.registerTransformPlugin(shebangs);
  return bash;
}

async function run({ text, author, readable = [] }: ShellCommand): Promise<VirtualResult> {
  const recorder =
    author && versionsDir ? new Recorder(new Copies(versionsDir), author.log, author.approved) : undefined;
  const workspace = new WorkspaceFs(workDir, MAX_DATA_BYTES, recorder);
  const result = await execute(text, workspace, readable);
  recorder?.end();
  if (workspace.refusals.size === 0) return result;
  const unsaid = [...workspace.refusals].filter((refusal) => !result.text.includes(refusal));
  return { text: [result.text, ...unsaid].join("\n"), exitCode: result.exitCode || 1 };
}

async function execute(command: string, workspace: WorkspaceFs, readable: string[]): Promise<VirtualResult> {
  try {
    const { stdout, stderr, exitCode } = await createBash(workspace, readable).exec(command, { rawScript: true });
    return { text: stdout + stderr, exitCode };
  } catch (error) {
    // just-bash throws some of a command's own failures, such as a redirection that is refused.
    return { text: `bash: ${(error as Error).message}`, exitCode: 1 };
  }
}

parentPort?.on("message", async (command: ShellCommand) => parentPort?.postMessage(await run(command)));
