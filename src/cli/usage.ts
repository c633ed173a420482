import { loadConfig } from "../config/load.ts";
import { usageReport } from "../core/usage/report.ts";
import { Calendar } from "../lib/time.ts";
import { peek } from "../store/backends/peek.ts";

export async function usage(): Promise<void> {
  const config = await loadConfig(process.cwd());
  await using store = await peek(config);
  console.log(store ? await usageReport(store, new Calendar(config.timeZone), Date.now()) : "No model calls yet.");
}
