// Creating and changing agents, for tools and the console alike. Preparing may wait on the network; the step that it
// returns does not, so that can join a transaction.
import { z } from "zod";
import { teamName } from "../../config/fields.ts";
import { COORDINATOR } from "../../config/names.ts";
import { LEVELS } from "../../lib/levels.ts";
import { fits, oneLine } from "../../lib/text/words.ts";
import type { Core } from "../core.ts";
import type { Agent } from "../team/member.ts";

/** The tool that takes `agentChanges`. */
export const UPDATE_TOOL = "agent_update";

const displayName = z.string().trim().min(1).max(80);
const prompt = z.string().min(1).max(20_000);
const model = z.string().describe('"<provider>/<id>", or "default" to follow the config');
const thinking = z.enum([...LEVELS, "auto", "default", "provider"]);
const category = z.string().trim().min(1).max(90);

export const newAgent = z.object({
  name: teamName,
  display_name: displayName,
  prompt: prompt.describe("Its role, in the second person"),
  model: model.optional(),
  thinking: thinking.optional(),
  task: z.string().optional(),
  category: category.optional(),
});

export const agentChanges = z.object({
  name: z.string(),
  display_name: displayName.optional(),
  prompt: prompt.optional(),
  model: model.optional(),
  thinking: thinking.optional(),
  tools: z.array(z.string()).optional().describe('The only tools it may use: names or prefix*; ["*"] for all'),
  skills: z.array(z.string()).optional().describe("All the skills it carries"),
  category: category.optional(),
});

export async function prepareCreation(
  { team, tuner }: Core<"team" | "models">,
  { name, display_name, prompt, category, model, thinking }: z.output<typeof newAgent>,
): Promise<() => Promise<Agent>> {
  const tune = await tuner.prepare({ model, thinking });
  return () =>
    team.edit(async () => {
      await team.requireFree(name);
      const agent = tune({ name, displayName: oneLine(display_name), prompt, category });
      await team.save(agent);
      return agent;
    });
}

export async function prepareUpdate(
  { team, tuner, skills }: Core<"team" | "models">,
  { name, ...changes }: z.output<typeof agentChanges>,
): Promise<() => Promise<{ agent: Agent; lockedOut: boolean }>> {
  const { display_name, model, thinking, ...plainChanges } = changes;
  if (Object.keys(changes).length === 0) throw new Error("Nothing was changed: give at least one field besides name.");
  const tune = await tuner.prepare({ model, thinking });
  for (const skill of changes.skills ?? []) skills.require(skill);
  return () =>
    team.edit(async () => {
      const before = await team.agent(name);
      const agent = tune({ ...before, ...plainChanges, displayName: oneLine(display_name ?? before.displayName) });
      // Nothing else in chat changes an agent's tools, so without this one the coordinator could never get them back.
      const keepsUpdate = changes.tools?.some((pattern) => fits(UPDATE_TOOL, pattern)) ?? true;
      const lockedOut = agent.name === COORDINATOR && !keepsUpdate;
      await team.save(lockedOut ? { ...agent, tools: [...(agent.tools ?? []), UPDATE_TOOL] } : agent);
      return { agent, lockedOut };
    });
}
