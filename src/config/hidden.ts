import { join } from "node:path";
import { isWithin, realLocation } from "../lib/paths.ts";
import { CONFIG_FILE } from "./load.ts";
import type { Config } from "./schema.ts";

/** The bot's own files, which no tool may reach. */
export function hiddenPaths({ projectDir, agentDir, dataDir }: Config): string[] {
  return [join(projectDir, ".env"), join(projectDir, CONFIG_FILE), agentDir, dataDir];
}

/** Agents can read all of `workDir`, so a layout that puts one of the bot's own files there is refused. */
export async function assertHiddenOutside(workDir: string, hidden: readonly string[]): Promise<void> {
  const root = await realLocation(workDir);
  for (const path of hidden) {
    if (isWithin(root, await realLocation(path))) {
      throw new Error(`workDir (${workDir}) holds ${path}, which agents must not read. Give workDir its own folder.`);
    }
  }
}
