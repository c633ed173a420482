import { once } from "node:events";
import { INHERITED_ENVIRONMENT } from "../../config/load.ts";
import type { Config } from "../../config/schema.ts";
import type { Check } from "../../lib/check.ts";
import { spawnRoundtable } from "../../lib/programs.ts";
import { SECOND } from "../../lib/time.ts";

const PATIENCE_SECONDS = 60;

/** What would stop a start on the files as they are now. `roundtable preflight` reads them, as that start would. */
export async function faultsOnDisk({ projectDir, dataDir, database, discord, owner, http }: Config): Promise<Check[]> {
  const child = spawnRoundtable("preflight", {
    cwd: projectDir,
    env: INHERITED_ENVIRONMENT,
    stdio: ["ignore", "ignore", "ignore", "ipc"],
    timeout: PATIENCE_SECONDS * SECOND,
    killSignal: "SIGKILL",
  });
  let faults: Check[] | undefined;
  child.on("message", (message) => {
    if (message === "ready") child.send({ dataDir, database, discord, owner, http });
    else faults = message as Check[];
  });
  await once(child, "close");
  const detail = `loading it ended the process, or took over ${PATIENCE_SECONDS} seconds.`;
  return faults ?? [{ name: "config", ok: false, detail, fix: "Run roundtable doctor to see why." }];
}
