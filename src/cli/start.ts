import { loadConfig } from "../config/load.ts";
import type { Config } from "../config/schema.ts";
import { stopRequested } from "./lifetime.ts";

export async function start(): Promise<void> {
  const stop = stopRequested();
  const config: Config = await loadConfig(process.cwd());
  await (await import("./run-bot.ts")).runBot(config, stop);
}
