import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { Models } from "../pi/models.ts";
import { type AuthInteraction, signIn } from "../pi/sign-in.ts";

/** Runs Pi's sign-in, whose result goes into an auth.json that only its owner can read. */
export async function storeLogin(
  agentDir: string,
  provider: string,
  way: "account" | "key",
  dialogue: AuthInteraction,
): Promise<void> {
  // Pi sets the mode only of a file that it creates.
  const authFile = join(agentDir, "auth.json");
  if (existsSync(authFile)) chmodSync(authFile, 0o600);
  const models = await Models.open(agentDir);
  await signIn(models, provider, way, dialogue).finally(() => models.close());
}
