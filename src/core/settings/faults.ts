import { once } from "node:events";
import { INHERITED_ENVIRONMENT } from "../../config/load.ts";
import type { Path, Tree } from "../../config/tree.ts";
import type { Check } from "../../lib/check.ts";
import { spawnRoundtable } from "../../lib/programs.ts";
import { SECOND } from "../../lib/time.ts";
import type { Core } from "../core.ts";
import { otherModelChecks, readChosen } from "../models/checks.ts";

const PATIENCE_SECONDS = 60;

/** Settings to try in place of the stored ones, with the paths that are to change. */
export interface Trial {
  settings: Tree;
  paths: Path[];
}

/** What is wrong with the files as they are now. `roundtable preflight` reads them, as a start would. */
export async function faultsOnDisk({ config, models, store }: Core<"models">, trial?: Trial): Promise<Check[]> {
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
    if (message === "ready") child.send({ running: { dataDir, database, discord, owner, http }, trial });
    else faults = message as Check[];
  });
  await once(child, "close");
  const detail = `loading it ended the process, or took over ${PATIENCE_SECONDS} seconds.`;
  if (!faults) return [{ name: "config", ok: false, detail, fix: "Run roundtable doctor to see why." }];
  // A model that is unusable already does not stand in the way.
  return faults.filter((fault) => !known.some(({ name, detail }) => name === fault.name && detail === fault.detail));
}

export function inWords({ name, detail, fix = "" }: Check): string {
  return `${name}: ${detail} ${fix}`.trim();
}
