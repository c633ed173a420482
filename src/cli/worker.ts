import { loadConfig } from "../config/load.ts";
import { restartable } from "./lifetime.ts";

export function worker(): Promise<void> {
  return restartable(async (stop, restart) => {
    const config = await loadConfig(process.cwd());
    await (await import("./run-worker.ts")).runWorker(config, stop, restart);
  });
}
