import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { SandboxManager, SandboxRuntimeConfigSchema } from "@anthropic-ai/sandbox-runtime";

/** What this process is started with, as JSON. Where paths nest, the innermost rule holds. */
export interface SandboxJob {
  script: string;
  domains: string[];
  hidden: string[];
  readable: string[];
  writable: string[];
}

/** Keeps a `*` or `[` in a folder's name from being read as a pattern. */
function literally(paths: string[]): { path: string; literal: true }[] {
  return paths.map((path) => ({ path, literal: true }));
}

async function runSandboxed(job: SandboxJob): Promise<number> {
  // The library runs a helper of its own inside the sandbox, and may itself be installed in a hidden folder.
  const helpers = fileURLToPath(new URL("../vendor", import.meta.resolve("@anthropic-ai/sandbox-runtime")));
  const config = SandboxRuntimeConfigSchema.safeParse({
    network: { allowedDomains: job.domains, deniedDomains: [] },
    filesystem: {
      denyRead: literally(job.hidden),
      allowRead: literally([helpers, ...job.readable, ...job.writable]),
      allowWrite: literally(job.writable),
      denyWrite: [],
    },
  });
  if (!config.success) throw new Error(config.error.issues.map((issue) => issue.message).join(" "));

  await SandboxManager.initialize(config.data);
  const child = spawn(await SandboxManager.wrapWithSandbox(job.script), { shell: true, stdio: "inherit" });
  const [exitCode] = await once(child, "exit");
  return exitCode ?? 1;
}

try {
  process.exit(await runSandboxed(JSON.parse(process.argv[2] ?? "")));
} catch (error) {
  console.error((error as Error).message);
  process.exit(1);
}
