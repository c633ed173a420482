import { loadConfig } from "../config/load.ts";
import { backUp } from "./operations/backup/back-up.ts";
import { describeContents } from "./operations/backup/format.ts";

export async function backup(file: string): Promise<void> {
  const config = await loadConfig(process.cwd());
  const manifest = await backUp(config, file, (note) => console.error(note));
  console.log(`Backed up to ${file}: ${describeContents(manifest)}. It holds no logins, .env or config.`);
}
