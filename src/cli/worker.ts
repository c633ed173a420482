import { loadConfig } from "../config/load.ts";
import { stopRequested } from "./lifetime.ts";

export async function worker(): Promise<void> {
  const stop = stopRequested();
  const config = await loadConfig(process.cwd());
  await (await import("./run-worker.ts")).runWorker(config, stop);
}
