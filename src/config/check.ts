import { chosenLogLevel } from "../lib/log.ts";
import { explain, Problem } from "../lib/problem.ts";
import { checkPlugins } from "./check-plugins.ts";
import { assertHiddenOutside, hiddenPaths } from "./hidden.ts";
import type { Config } from "./schema.ts";

/** What the config's schema cannot tell by itself. */
export async function checkSetup(config: Config): Promise<void> {
  chosenLogLevel();
  await assertHiddenOutside(config.workDir, hiddenPaths(config)).catch((cause: unknown) => {
    throw new Problem(`config workDir: ${explain(cause)}`, "Leave the key out to use <dataDir>/work.", { cause });
  });
  checkPlugins(config.plugins);
}
