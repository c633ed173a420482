import { reaches, type Tier } from "../people/access.ts";
import type { McpTool } from "../pi/mcp.ts";
import { fits } from "../text/words.ts";
import { tierOfTool } from "../turns/toolbox.ts";

/** How Pi begins the name of each tool of a server. */
function prefixOf(server: string): string {
  return `mcp__${server.replaceAll("-", "_")}__`;
}

/** Decided by the config alone, so that a tool's name never depends on which other servers are up. */
export function isContested(toolName: string, server: string, servers: string[]): boolean {
  return servers.some(
    (other) => other !== server && other.length >= server.length && toolName.startsWith(prefixOf(other)),
  );
}

/** Whether `tier` could use any tool that the server might turn out to have. */
export function couldReach(tier: Tier, server: string, toolTiers: Record<string, Tier>): boolean {
  const prefix = prefixOf(server);
  // Each pattern stands in for the tools that it fits.
  const samples = [`${prefix}*`, ...Object.keys(toolTiers).filter((pattern) => pattern.startsWith(prefix))];
  return samples.some((name) => reaches(tier, tierOfTool({ name }, toolTiers)));
}

/** `allow` may spell a tool as its server or as a model does, with or without the prefix. */
export function isAllowed({ name, original }: McpTool, server: string, allow: string[]): boolean {
  const bare = [original, name.slice(prefixOf(server).length)];
  const prefixed = [name, `mcp__${server}__${original}`];
  // Otherwise `m*` would fit the prefix, and with it every tool.
  const spellingsFor = (pattern: string): string[] => (pattern.startsWith("mcp__") ? prefixed : bare);
  return allow.some((pattern) => spellingsFor(pattern).some((spelling) => fits(spelling, pattern)));
}
