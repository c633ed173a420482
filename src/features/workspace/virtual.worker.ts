import { parentPort, workerData } from "node:worker_threads";
import { Bash, InMemoryFs, MountableFs, ReadWriteFs } from "just-bash";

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
}

/** The workspace is mounted at its real path. Everything around it is in memory and lasts for one command. */
function createBash(workDir: string): Bash {
  const surroundings = new InMemoryFs(undefined, { maxTotalBytes: MAX_DATA_BYTES });
  // Given a bare file system, just-bash furnishes it with /bin, /dev and /tmp.
  new Bash({ fs: surroundings });
  const workspace = new WorkspaceFs({ root: workDir, maxFileReadSize: MAX_DATA_BYTES });
  return new Bash({
    fs: new MountableFs({ base: surroundings, mounts: [{ mountPoint: workDir, filesystem: workspace }] }),
    cwd: workDir,
    env: { HOME: workDir },
    executionLimits: { maxOutputSize: MAX_DATA_BYTES },
  });
}

async function execute(command: string): Promise<VirtualResult> {
  try {
    const { stdout, stderr, exitCode } = await createBash(workerData).exec(command, { rawScript: true });
    return { text: stdout + stderr, exitCode };
  } catch (error) {
    // just-bash throws some of a command's own failures, such as a redirection that is refused.
    return { text: `bash: ${(error as Error).message}`, exitCode: 1 };
  }
}

parentPort?.on("message", async (command: string) => parentPort?.postMessage(await execute(command)));
