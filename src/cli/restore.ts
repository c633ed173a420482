import { loadConfig } from "../config/load.ts";
import { secretsOf } from "../config/secrets.ts";
import { openLog } from "../lib/log.ts";
import { describeDatabase } from "../store/backends/peek.ts";
import { describeContents } from "./operations/backup/format.ts";
import { restoreBackup } from "./operations/backup/restore.ts";

export async function restore(file: string): Promise<void> {
  const config = await loadConfig(process.cwd());
  const log = await openLog(secretsOf(config), process.stderr, "warn");
  const manifest = await restoreBackup(config, file, log);
  console.log(
    `Restored the backup of ${manifest.madeAt} into ${describeDatabase(config)}: ${describeContents(manifest)}.`,
  );
}
