import { COORDINATOR, respell } from "../../config/names.ts";
import { fits } from "../../lib/text/words.ts";
import type { Agent } from "./member.ts";

export function isFromMcp(tool: string): boolean {
  return /(?:^|\W)mcp__/.test(tool);
}

/** People write an MCP tool as its server spells it, while its name here has `_` for each other sign. */
export function mayUse(agent: Pick<Agent, "tools">, tool: string): boolean {
  const spelled = (pattern: string): string => (isFromMcp(pattern) ? respell(pattern) : pattern);
  return agent.tools?.some((pattern) => fits(tool, spelled(pattern))) ?? true;
}

export function archivedReason(name: string): string {
  return `${name} is archived, so nothing answers here. Ask the coordinator to unarchive it.`;
}

export function closedReason(name: string): string {
  return `Refused: ${name} is open only to a higher tier.`;
}

export function defaultHost(members: string[]): string {
  return members.includes(COORDINATOR) ? COORDINATOR : (members[0] ?? COORDINATOR);
}
