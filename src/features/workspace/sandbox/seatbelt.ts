import { once } from "node:events";
import { createServer } from "node:net";
import { homedir } from "node:os";
import { fileURLToPath } from "node:url";
import { minimalEnv, workerFile } from "../../../lib/programs.ts";
import type { ShellOptions } from "../running/backend.ts";
import type { Confinement } from "./confinement.ts";
import { offLimits } from "./readable.ts";
import type { SeatbeltJob } from "./seatbelt.worker.ts";

/** Where people keep files, besides their homes. */
const HIDDEN = ["/Volumes", "/private/tmp", "/private/var/root"];

/**
 * macOS's own sandbox, through sandbox-runtime. That keeps global state and installs signal handlers, so it runs in a
 * process for each command, which never has the bot's environment.
 */
export function seatbelt(options: ShellOptions): Confinement {
  const { workDir, tmpDir } = options;
  return {
    tmp: tmpDir,
    async listen() {
      const server = createServer().listen(0, "127.0.0.1");
      await once(server, "listening");
      return server;
    },
    program(confined, proxyPort) {
      const hidden = [...offLimits(options), ...HIDDEN];
      const writable = confined.readOnly ? [tmpDir] : [workDir, tmpDir];
      const job: SeatbeltJob = { ...confined, proxyPort, hidden, readable: [...confined.readable, workDir], writable };
      return {
        argv: [process.execPath, fileURLToPath(workerFile("seatbelt", import.meta.url))],
        input: JSON.stringify(job),
        // The library locks the settings of every repository beneath its own folder, so that must not hold the workspace.
        cwd: "/bin",
        // SHLVL keeps a bash whose input is a socket from running ~/.bashrc.
        env: { ...minimalEnv(), HOME: homedir(), SHLVL: "1" },
      };
    },
  };
}
