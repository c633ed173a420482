import type { Config } from "../config/schema.ts";
import { chosenLogLevel } from "../runtime/log.ts";
import { explain, Problem } from "../runtime/problem.ts";
import { assertHiddenOutside, hiddenPaths } from "../workspace/hidden.ts";

/** What the config's schema cannot tell by itself. */
export async function checkSetup(config: Config): Promise<void> {
  chosenLogLevel();
  await assertHiddenOutside(config.workDir, hiddenPaths(config)).catch((cause: unknown) => {
    throw new Problem(`config workDir: ${explain(cause)}`, "Leave the key out to use <dataDir>/work.", { cause });
  });
  if (config.plugins.length > 0) (await import("../plugins/check.ts")).checkPlugins(config.plugins);
}
