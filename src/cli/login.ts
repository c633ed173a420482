import { join } from "node:path";
import { Problem } from "../lib/problem.ts";
import { whySignInFailed } from "./setup/dialogue.ts";
import { Project } from "./setup/project.ts";
import { CANCELLED_CODE, Cancelled, choose, hasTerminal, intro, outro } from "./setup/prompts.ts";
import { providerOption, rankProviders } from "./setup/suggestions.ts";

export async function login(named: string | undefined, { key = false }: { key?: boolean }): Promise<void> {
  const { agentDir, config } = await Project.open(process.cwd());
  const { Models } = await import("../pi/models.ts");
  const { findProvider, listProviders } = await import("../pi/sign-in.ts");
  const { storeLogin } = await import("./setup/store-login.ts");
  const catalogue = await Models.open(agentDir, { readOnly: true, config });
  const providers = rankProviders(listProviders(catalogue));
  if (!named && !hasTerminal()) {
    const withAccounts = providers.flatMap(({ id, account }) => (account ? id : []));
    throw new Problem("no provider was named.", `Name one. These have a sign-in: ${withAccounts.join(", ")}.`);
  }

  try {
    intro("Signing in");
    const provider = findProvider(catalogue, named ?? (await choose("Which provider?", providers.map(providerOption))));
    const way = provider.account && !key ? "account" : "key";
    if (way === "key" && !provider.takesKey) {
      throw new Problem(`${provider.id} takes no API key.`, "Leave --key out to sign in to an account.");
    }
    await storeLogin({ agentDir, config }, provider.id, way);
    outro(`The login for ${provider.name} is in ${join(agentDir, "auth.json")}.`);
  } catch (error) {
    if (error instanceof Problem) throw error;
    if (!(error instanceof Cancelled)) {
      const fix = "No login was stored. Run the command again, with a fresh code if it asks for one.";
      throw new Problem(`the sign-in failed: ${whySignInFailed(error)}`, fix, { cause: error });
    }
    outro("Stopped. No login was stored.");
    process.exitCode = CANCELLED_CODE;
  }
}
