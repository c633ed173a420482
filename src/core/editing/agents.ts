// Creating and changing agents, for tools and the console alike. Preparing may wait on the network; the step that it
// returns does not, so that can join a transaction.
import { z } from "zod";
import { teamName } from "../../config/fields.ts";
import { COORDINATOR } from "../../config/names.ts";
import { reaches, type Speaker, TIERS } from "../../lib/access.ts";
import { LEVELS } from "../../lib/levels.ts";
import { cut, fits, oneLine } from "../../lib/text/words.ts";
import type { Core } from "../core.ts";
import type { Agent } from "../team/member.ts";

type Parts = Core<"chat" | "team" | "models">;
type Reach = Pick<Agent, "access" | "channels">;

/** The tool that takes `agentChanges`. */
export const UPDATE_TOOL = "agent_update";

const displayName = z.string().trim().min(1).max(80);
const prompt = z.string().min(1).max(20_000);
const model = z.string().describe('"<provider>/<id>", or "default" to follow the config');
const thinking = z.enum([...LEVELS, "auto", "default", "provider"]);
const access = z.enum(TIERS).optional().describe("Lowest tier that may talk to it");
const channels = z.array(z.string()).optional().describe("Existing channels where it answers");
const category = z.string().trim().min(1).max(90);

export const newAgent = z.object({
  name: teamName,
  display_name: displayName,
  prompt: prompt.describe("Its role, in the second person"),
  model: model.optional(),
  thinking: thinking.optional(),
  task: z.string().optional(),
  category: category.optional(),
  access,
  channels,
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
  access,
  channels,
});

export async function prepareCreation(
  core: Parts,
  { name, display_name, prompt, category, model, thinking, ...fields }: z.output<typeof newAgent>,
  asker?: Speaker,
): Promise<() => Promise<Agent>> {
  const { team, tuner } = core;
  const reach = await reachOf(core, name, fields, asker);
  const tune = await tuner.prepare({ model, thinking });
  return () =>
    team.edit(async () => {
      await team.requireFree(name);
      const agent = tune({ name, displayName: oneLine(display_name), prompt, category, ...reach });
      await requireUnserved(core, agent);
      await team.save(agent);
      return agent;
    });
}

export async function prepareUpdate(
  core: Parts,
  { name, ...changes }: z.output<typeof agentChanges>,
  asker?: Speaker,
): Promise<() => Promise<{ agent: Agent; lockedOut: boolean }>> {
  const { team, tuner, skills } = core;
  const reach = await reachOf(core, (await team.agent(name, asker)).name, changes, asker);
  const { display_name, model, thinking, ...plainChanges } = changes;
  if (Object.keys(changes).length === 0) throw new Error("Nothing was changed: give at least one field besides name.");
  const tune = await tuner.prepare({ model, thinking });
  for (const skill of changes.skills ?? []) skills.require(skill);
  return () =>
    team.edit(async () => {
      const before = await team.agent(name, asker);
      const agent = tune({
        ...before,
        ...plainChanges,
        ...reach,
        displayName: oneLine(display_name ?? before.displayName),
      });
      if (changes.channels) await requireUnserved(core, agent);
      // Nothing else in chat changes an agent's tools, so without this one the coordinator could never get them back.
      const keepsUpdate = changes.tools?.some((pattern) => fits(UPDATE_TOOL, pattern)) ?? true;
      const lockedOut = agent.name === COORDINATOR && !keepsUpdate;
      await team.save(lockedOut ? { ...agent, tools: [...(agent.tools ?? []), UPDATE_TOOL] } : agent);
      return { agent, lockedOut };
    });
}

/** Those of the two that are given, with each channel as its id. Without an `asker`, the owner is at the console. */
async function reachOf({ surface, conversations }: Parts, name: string, given: Reach, asker?: Speaker): Promise<Reach> {
  const { access } = given;
  if (access && asker && !reaches(asker.tier, access))
    throw new Error("Refused: only the owner may keep an agent for the owner.");
  if (access && name === COORDINATOR && !reaches("member", access))
    throw new Error("The coordinator is there for every member. Make another agent for this.");
  const channels = new Set<string>();
  for (const written of given.channels ?? []) {
    const place = asker && (await surface.channelFor?.(asker, written, "serve"));
    const id = place?.channel ?? /^<?#?(\d{15,20})>?$/.exec(written.trim())?.[1];
    if (!id) throw new Error(`Give "${cut(written, 100)}" by its id, since only Discord knows channels by name.`);
    const own = await conversations.inChannel(id);
    if (own && own.kind !== "thread")
      throw new Error(`${cut(written, 100)} is one of the bot's own channels. Choose one of the server's.`);
    channels.add(id);
  }
  return { ...(access && { access }), ...(given.channels && { channels: [...channels] }) };
}

async function requireUnserved({ team }: Parts, { name, channels = [] }: Agent): Promise<void> {
  for (const other of await team.agents()) {
    const shared =
      other.name !== name && !other.archived && channels.find((channel) => other.channels?.includes(channel));
    if (shared)
      throw new Error(`Another agent answers in <#${shared}> already. Take it from that one's channels first.`);
  }
}
