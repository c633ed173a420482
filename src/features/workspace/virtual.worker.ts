import { parentPort, workerData } from "node:worker_threads";
import { Bash, InMemoryFs, MountableFs, OverlayFs, ReadWriteFs } from "just-bash";
import { DAY } from "../../lib/time.ts";
import { INTERPRETERS, JAVASCRIPT } from "./interpreters.ts";
import { unzip } from "./unzip.ts";

export interface VirtualJob {
  command: string;
  readable: string[];
}

export interface VirtualResult {
  text: string;
  exitCode: number;
}

const MAX_DATA_BYTES = 64 * 1024 * 1024;

class WorkspaceFs extends ReadWriteFs {
  /** Opening a named pipe would block one of the few I/O threads that the whole bot shares, beyond any time limit. */
  override async readFileBuffer(path: string): Promise<Uint8Array> {
    const { isFile, isDirectory } = await this.stat(path);
    if (!isFile && !isDirectory) throw new Error(`EACCES: not a regular file, open '${path}'`);
    return super.readFileBuffer(path);
  }

  /** Python removes an empty folder without `recursive`, which just-bash would refuse. */
  override async rm(path: string, options?: Parameters<ReadWriteFs["rm"]>[1]): Promise<void> {
    const isFolder = !options?.recursive && (await this.lstat(path).catch(() => undefined))?.isDirectory;
    const isEmptyFolder = isFolder && (await this.readdir(path)).length === 0;
    return super.rm(path, isEmptyFolder ? { ...options, recursive: true } : options);
  }
}

/** The workspace is mounted at its real path. Everything around it is in memory and lasts for one command. */
function createBash(workDir: string, readable: string[]): Bash {
  const surroundings = new InMemoryFs(undefined, { maxTotalBytes: MAX_DATA_BYTES });
  // Given a bare file system, just-bash furnishes it with /bin, /dev and /tmp.
  new Bash({ fs: surroundings });
  const workspace = new WorkspaceFs({ root: workDir, maxFileReadSize: MAX_DATA_BYTES });
  const readOnly = readable.map((root) => ({
    mountPoint: root,
    filesystem: new OverlayFs({ root, mountPoint: "/", readOnly: true, maxFileReadSize: MAX_DATA_BYTES }),
  }));
  return new Bash({
    fs: new MountableFs({ base: surroundings, mounts: [{ mountPoint: workDir, filesystem: workspace }, ...readOnly] }),
    cwd: workDir,
    env: { HOME: workDir },
    python: true,
    javascript: JAVASCRIPT,
    customCommands: [...INTERPRETERS, unzip],
    // The command's own time limit ends the thread.
    executionLimits: { maxOutputSize: MAX_DATA_BYTES, maxPythonTimeoutMs: DAY, maxJsTimeoutMs: DAY },
  });
}

async function execute({ command, readable }: VirtualJob): Promise<VirtualResult> {
  try {
    const { stdout, stderr, exitCode } = await createBash(workerData, readable).exec(command, { rawScript: true });
    return { text: stdout + stderr, exitCode };
  } catch (error) {
    // just-bash throws some of a command's own failures, such as a redirection that is refused.
    return { text: `bash: ${(error as Error).message}`, exitCode: 1 };
  }
}

parentPort?.on("message", async (job: VirtualJob) => parentPort?.postMessage(await execute(job)));
