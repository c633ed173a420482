import { keepLoginsPrivate } from "../../pi/logins.ts";
import { Models } from "../../pi/models.ts";
import { signIn } from "../../pi/sign-in.ts";
import { openDialogue } from "./dialogue.ts";
import type { Project } from "./project.ts";

/** Runs Pi's sign-in, whose result goes into an auth.json that only its owner can read. */
export async function storeLogin(
  { agentDir, config }: Pick<Project, "agentDir" | "config">,
  provider: string,
  way: "account" | "key",
): Promise<void> {
  await keepLoginsPrivate(agentDir);
  const models = await Models.open(agentDir, { config });
  await signIn(models, provider, way, openDialogue()).finally(() => models.close());
}
