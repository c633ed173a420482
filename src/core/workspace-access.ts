import { tierOfTool } from "../config/tool-tiers.ts";
import { reaches } from "../lib/access.ts";
import { Workspace } from "../lib/files/confined.ts";
import type { Core } from "./core.ts";
import type { Attempt } from "./records/turn.ts";
import { FILE_TOOLS } from "./scope/workspaces.ts";
import { mayUse } from "./team/rules.ts";

/** For a tool that is open to more people than the workspace is. Its error completes a sentence that ends in "because". */
export async function workspaceFor(
  { config, team, workspaces }: Core<"workspace" | "team">,
  { person, agent, turn }: Attempt,
  fix?: string,
): Promise<Workspace> {
  const tools = Object.values(FILE_TOOLS).filter((name) =>
    reaches(person.tier, tierOfTool({ name }, config.toolTiers)),
  );
  const own = await team.agent(agent);
  if (tools.some((name) => mayUse(own, name))) return new Workspace(workspaces.of(turn.conversation.scope).workDir);
  throw new Error(`${tools.length > 0 ? agent : person.name} has no access to the workspace${fix ? `; ${fix}` : ""}`);
}
