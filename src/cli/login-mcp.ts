import { loadConfig } from "../config/load.ts";
import { secretsOf } from "../config/secrets.ts";
import { Problem } from "../lib/problem.ts";
import { openDialogue, whySignInFailed } from "./setup/dialogue.ts";
import { intro, outro } from "./setup/prompts.ts";

export async function loginToMcp(name: string): Promise<void> {
  const config = await loadConfig(process.cwd());
  const entry = Object.hasOwn(config.mcp, name) ? config.mcp[name] : undefined;
  if (!entry?.url) {
    const remote = Object.keys(config.mcp).filter((each) => config.mcp[each]?.url);
    throw new Problem(
      entry ? `${name} is a program, which has no sign-in.` : `the config has no MCP server ${name}.`,
      remote.length > 0 ? `Name one with a url: ${remote.join(", ")}.` : "Add one with a url under mcpServers.",
    );
  }
  const { hasOwnToken, signInToMcp } = await import("../pi/mcp-login.ts");
  if (hasOwnToken(entry)) {
    const fix = `Remove Authorization from ${entry.section}.${name}.headers first.`;
    throw new Problem(`${name} has a token in the config, which outranks a sign-in.`, fix);
  }

  intro(`Signing in to ${name}`);
  const secrets = secretsOf(config);
  const dialogue = openDialogue();
  const file = await signInToMcp({ entry, agentDir: config.agentDir, secrets }, dialogue).catch((cause: unknown) => {
    const reason = secrets.redact(whySignInFailed((cause as Error).cause ?? cause));
    const fix = `No login was stored. Check that the server is running and offers OAuth. If it registers no clients, set ${entry.section}.${name}.oauth.clientId.`;
    throw new Problem(`the sign-in failed: ${reason}`, fix, { cause });
  });
  outro(`The login for ${name} is in ${file}. A running bot takes it up within a minute.`);
}
