import { text } from "node:stream/consumers";
import { isCancel, password } from "@clack/prompts";
import { loadConfig } from "../config/load.ts";
import { secretsOf } from "../config/secrets.ts";
import { requireSecretName } from "../core/settings/secret-names.ts";
import { storeSecret } from "../core/settings/secrets.ts";

/** For the terminal and the console, which have no form. The value is never an argument, since shells keep those. */
export async function secret(name: string): Promise<void> {
  requireSecretName(name);
  const config = await loadConfig(process.cwd());
  const value = process.stdin.isTTY
    ? await password({ message: `Paste the value of ${name}` })
    : await text(process.stdin);
  if (isCancel(value)) {
    process.exitCode = 130;
    return;
  }
  const isUsed = await storeSecret(config, secretsOf(config), name, value ?? "");
  const next = isUsed
    ? "It takes effect at the next start or /roundtable reload."
    : `Settings can refer to it as \${${name}}.`;
  console.log(`Stored ${name}. ${next}`);
}
