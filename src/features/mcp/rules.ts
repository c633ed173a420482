import { respell } from "../../config/names.ts";
import { tierOfTool } from "../../config/tool-tiers.ts";
import { reaches, type Tier } from "../../lib/access.ts";
import { fits } from "../../lib/text/words.ts";
import type { McpTool } from "../../pi/mcp.ts";

type Named = Pick<McpTool, "name" | "original">;

function respellKeys(toolTiers: Record<string, Tier>): Record<string, Tier> {
  return Object.fromEntries(Object.entries(toolTiers).map(([pattern, tier]) => [respell(pattern), tier]));
}

function prefixOf(server: string): string {
  return `mcp__${respell(server)}__`;
}

/** The tool's name, were it not for the hash that Pi puts at the end of one that is too long or taken. */
function fullName({ original }: Named, server: string): string {
  return prefixOf(server) + respell(original);
}

/** Whether `hold` names the tool, however it is spelled there. */
export function isListed(tool: Named, server: string, hold: string[]): boolean {
  return hold.some((pattern) => [tool.name, fullName(tool, server)].some((name) => fits(name, respell(pattern))));
}

/** The tool's lowest tier, however it is spelled in `toolTiers`. */
export function tierOfMcpTool(tool: Named, server: string, toolTiers: Record<string, Tier>): Tier {
  return toolTiers[tool.name] ?? tierOfTool({ name: fullName(tool, server) }, respellKeys(toolTiers));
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
  const tiers = respellKeys(toolTiers);
  // Each pattern stands in for the tools that it fits.
  const samples = [`${prefix}*`, ...Object.keys(tiers).filter((pattern) => pattern.startsWith(prefix))];
  return samples.some((name) => reaches(tier, tierOfTool({ name }, tiers)));
}

/** `allow` may spell a tool as its server or as a model does, with or without the prefix. */
export function isAllowed({ name, original }: Named, server: string, allow: string[]): boolean {
  const bare = [original, name.slice(prefixOf(server).length)];
  const prefixed = [name, `mcp__${server}__${original}`];
  // Otherwise `m*` would fit the prefix, and with it every tool.
  const spellingsFor = (pattern: string): string[] => (pattern.startsWith("mcp__") ? prefixed : bare);
  return allow.some((pattern) => spellingsFor(pattern).some((spelling) => fits(spelling, pattern)));
}
