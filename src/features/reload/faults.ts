import { once } from "node:events";
import { INHERITED_ENVIRONMENT } from "../../config/load.ts";
import type { Core } from "../../core/core.ts";
import { otherModelChecks, readChosen } from "../../core/models/checks.ts";
import type { Check } from "../../lib/check.ts";
import { spawnRoundtable } from "../../lib/programs.ts";
import { SECOND } from "../../lib/time.ts";

const PATIENCE_SECONDS = 60;

/** What is wrong with the files as they are now. `roundtable preflight` reads them, as a start would. */
export async function faultsOnDisk({ config, models, store }: Core<"models">): Promise<Check[]> {
  const { projectDir, dataDir, database, discord, owner, http } = config;
  const known = await otherModelChecks(config, models, await readChosen(config, store));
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
  if (!faults) return [{ name: "config", ok: false, detail, fix: "Run roundtable doctor to see why." }];
  // A model that is unusable already does not stand in the way.
  return faults.filter((fault) => !known.some(({ name, detail }) => name === fault.name && detail === fault.detail));
}
