import { existsSync } from "node:fs";
import { CONFIG_FILE, loadConfig } from "../config/load.ts";
import { logStrayErrors, monitor, restartable, tuneCollector } from "./lifetime.ts";

export async function start(): Promise<void> {
  const config = existsSync(CONFIG_FILE) ? await loadConfig(process.cwd()) : undefined;
  // The token is the last thing that the wizard saves, so this also resumes a set-up that was cut short.
  if (!config?.discord.token) return (await import("./first-start.ts")).firstStart();
  await restartable(async (stop, restart) => {
    const { runBot } = await import("./run-bot.ts");
    await runBot(config, stop, {
      logTo: process.stdout,
      restart,
      loaded: tuneCollector,
      watch(base, watched) {
        logStrayErrors(base.log);
        return monitor(base, watched);
      },
    });
  });
}
