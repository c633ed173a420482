// Which tools an agent has, and what it is told when it calls another.
import { COORDINATOR } from "../../config/names.ts";
import type { Config } from "../../config/schema.ts";
import { isHeld, tierOfTool } from "../../config/tool-tiers.ts";
import { reaches } from "../../lib/access.ts";
import { noSuchTool, toolNamed } from "../../pi/tool-names.ts";
import type { Core } from "../core.ts";
import type { Feature } from "../feature.ts";
import type { Attempt } from "../records/turn.ts";
import type { Agent } from "../team/member.ts";
import { isFromMcp, mayUse } from "../team/rules.ts";
import type { TurnTool } from "../tool.ts";

const MOST_NAMED = 5;

/** At any tier, but for a guest, who is told of no others. */
export async function toolsOf(
  config: Config,
  features: Feature[],
  attempt: Attempt,
  agent: Pick<Agent, "tools">,
): Promise<TurnTool[]> {
  const tools: TurnTool[] = [];
  for (const { tools: own = [] } of features) tools.push(...(Array.isArray(own) ? own : await own(attempt)));
  // Plugins come last, so a plugin's tool takes the place of a built-in one with its name.
  const distinct = [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  const own = distinct.filter(({ name, required }) => required || mayUse(agent, name));
  if (attempt.person.tier !== "guest") return own;
  // `toolTiers` can take a tool from guests, and give them none. Nor can they give a held call its go-ahead.
  return own.filter(
    (tool) => tool.tier === "guest" && tierOfTool(tool, config.toolTiers) === "guest" && !isHeld(tool, config.hold),
  );
}

/** For a call to a tool that the attempt does not have: who can make it, or else which names are near. */
export async function whyMissing(
  { team, config }: Core<"team">,
  features: Feature[],
  attempt: Attempt,
  { written, usable }: { written: string; usable: TurnTool[] },
): Promise<string> {
  const { person } = attempt;
  const isWithin = (tool: TurnTool): boolean => reaches(person.tier, tierOfTool(tool, config.toolTiers));
  const namesOf = (tools: TurnTool[]): string[] => tools.map(({ name }) => name);
  if (person.tier === "guest") return noSuchTool(written, namesOf(usable));
  const find = (tools: TurnTool[]): TurnTool | undefined => {
    const meant = toolNamed(written, namesOf(tools));
    return tools.find(({ name }) => name === meant);
  };
  const aboveTier = (tool: TurnTool): string => {
    const tier = tierOfTool(tool, config.toolTiers);
    const who = tier === "owner" ? "the owner" : "an admin or the owner";
    return `${tool.name} needs the ${tier} tier, and ${person.name}'s is ${person.tier}, so ${who} must ask for it.`;
  };

  // An MCP server starts when its tools are listed for a tier that reaches it, which a mere slip should not bring about.
  const asked: Attempt = { ...attempt, person: { ...person, tier: isFromMcp(written) ? "owner" : "member" } };
  const self = await team.agent(attempt.agent);
  let tool = find(await toolsOf(config, features, asked, { ...self, tools: undefined }));
  const isOwn = tool !== undefined && mayUse(self, tool.name);
  if (tool && isOwn && !isWithin(tool)) return `Refused: ${aboveTier(tool)}`;
  if (tool && isOwn && !find(usable)) return `Refused: ${tool.name} is one of your tools only from your next turn on.`;

  const holders: string[] = [];
  for (const other of (await team.roster(person)).agents) {
    if (other.name === self.name || other.archived) continue;
    const theirs = find(await toolsOf(config, features, { ...asked, agent: other.name }, other));
    if (theirs) holders[other.name === COORDINATOR ? "unshift" : "push"](other.name);
    tool ??= theirs;
  }
  if (!tool || isOwn) return noSuchTool(written, namesOf(usable));
  const who =
    holders.length > 0
      ? `Ask an agent that has it: ${holders.slice(0, MOST_NAMED).join(", ")}.`
      : "No agent has it now. The coordinator can change an agent's tools.";
  return [`Refused: ${tool.name} is not one of your tools.`, who, !isWithin(tool) && aboveTier(tool)]
    .filter(Boolean)
    .join(" ");
}
