import { loadConfig } from "../config/load.ts";
import { Calendar } from "../runtime/time.ts";
import { peek } from "../store/peek.ts";
import { usageReport } from "../usage/report.ts";

export async function usage(): Promise<void> {
  const config = await loadConfig(process.cwd());
  const store = await peek(config);
  console.log(store ? await usageReport(store, new Calendar(config.timeZone), Date.now()) : "No model calls yet.");
  await store?.close();
}
