import { spawn } from "node:child_process";
import { once } from "node:events";
import { json } from "node:stream/consumers";
import { SandboxManager, SandboxRuntimeConfigSchema } from "@anthropic-ai/sandbox-runtime";
import type { Confined } from "./confinement.ts";

/** What this process reads on its standard input. Where paths nest, the innermost rule holds. */
export interface SeatbeltJob extends Confined {
  proxyPort?: number;
  hidden: string[];
  writable: string[];
}

/** The library sets variables of its own, so the command's are set inside the sandbox, from its standard input. */
const WITH_VARIABLES = `while IFS= read -r -d '' each; do export "$each"; done; exec </dev/null`;

/** Keeps a `*` or `[` in a folder's name from being read as a pattern. */
function literally(paths: string[]): { path: string; literal: true }[] {
  return paths.map((path) => ({ path, literal: true }));
}

async function runSandboxed(job: SeatbeltJob): Promise<number> {
  const config = SandboxRuntimeConfigSchema.parse({
    network: { allowedDomains: [], deniedDomains: [], httpProxyPort: job.proxyPort },
    filesystem: {
      denyRead: literally(job.hidden),
      allowRead: literally([...job.readable, ...job.writable]),
      allowWrite: literally(job.writable),
      denyWrite: [],
    },
  });
  await SandboxManager.initialize(config);
  const wrapped = await SandboxManager.wrapWithSandbox(`${WITH_VARIABLES}\n${job.script}`);
  const child = spawn(wrapped, { shell: true, stdio: ["pipe", "inherit", "inherit"] });
  const variables = Object.entries(job.env).map(([name, value]) => `${name}=${value}\0`);
  child.stdin.on("error", () => {}).end(variables.join(""));
  const [exitCode] = await once(child, "exit");
  return exitCode ?? 1;
}

try {
  process.exit(await runSandboxed((await json(process.stdin)) as SeatbeltJob));
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
