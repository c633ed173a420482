import { z } from "zod";
import type { McpEntry } from "../../config/mcp.ts";
import type { Config } from "../../config/schema.ts";
import { secretsOf } from "../../config/secrets.ts";
import { outsideEffects } from "../../core/changes.ts";
import type { Core } from "../../core/core.ts";
import type { Feature } from "../../core/feature.ts";
import type { Attempt } from "../../core/records/turn.ts";
import { type TurnTool, turnTool } from "../../core/tool.ts";
import { reaches } from "../../lib/access.ts";
import { type Check, check } from "../../lib/check.ts";
import { count } from "../../lib/text/words.ts";
import type { McpTool } from "../../pi/mcp.ts";
import { outcomeOf, sourceOf } from "./outcome.ts";
import { couldReach, isAllowed, isContested, isListed, tierOfMcpTool } from "./rules.ts";
import { McpServer } from "./server.ts";

/** The server checks the arguments against its own schema. */
const anyArguments = z.record(z.string(), z.unknown());

export async function* checks(config: Config): AsyncGenerator<Check> {
  for (const [name, entry] of Object.entries(config.mcp)) {
    yield await check(`MCP server ${name}`, () => checkMcpServer(name, entry, config));
  }
}

export default function mcp(core: Core<"chat" | "workspace" | "team">): Feature<"prompt" | "tools" | "process"> {
  const { config, log, secrets } = core;
  const { projectDir, agentDir } = config;
  const entries = Object.entries(config.mcp).filter(([, entry]) => entry.enabled);
  const servers = entries.map(([name, entry]) => {
    const contested = (toolName: string): boolean => isContested(toolName, name, Object.keys(config.mcp));
    return new McpServer({ name, entry, projectDir, agentDir, secrets, contested }, log);
  });

  function serversFor({ agent, person }: Attempt): McpServer[] {
    return servers
      .filter(({ setup }) => setup.entry.agents?.includes(agent) ?? true)
      .filter(({ setup }) => couldReach(person.tier, setup.name, config.toolTiers));
  }

  return {
    name: "mcp",
    async tools(attempt) {
      if (!attempt) return [];
      const lists = serversFor(attempt).map(async (server) => {
        const tools = await server.tools(attempt.turn.signal);
        return tools.map((tool) => offer(server, tool, core));
      });
      return (await Promise.all(lists)).flat().filter(({ tier = "owner" }) => reaches(attempt.person.tier, tier));
    },
    prompt(attempt) {
      return serversFor(attempt).flatMap(troubleWith).join("\n") || undefined;
    },
    async close() {
      await Promise.all(servers.map((server) => server.close()));
    },
  };
}

function offer(server: McpServer, tool: McpTool, core: Core<"chat" | "workspace" | "team">): TurnTool {
  const { config } = core;
  const { name, entry } = server.setup;
  return turnTool({
    name: tool.name,
    description: tool.description,
    parameters: anyArguments,
    schema: tool.schema,
    tier: tierOfMcpTool(tool, name, config.toolTiers),
    consequential: true,
    readOnly: tool.readOnly,
    effects: outsideEffects(tool.name),
    source: sourceOf(server),
    hold() {
      if (isListed(tool, name, config.hold)) return "the config holds this tool.";
      if (tool.readOnly || isAllowed(tool, name, entry.allow)) return undefined;
      return `the MCP server ${name} does not mark this tool as read-only.`;
    },
    run: (args, call) => outcomeOf(core, server, tool.original, args, call),
  });
}

/** The cause is left to the log: it quotes the server, and the prompt speaks with the bot's authority. */
function troubleWith({ setup: { name }, status }: McpServer): string[] {
  if (status === "starting") return [`The MCP server ${name} is still starting, so its tools are not ready yet.`];
  if (status === "down") return [`The MCP server ${name} is down. The owner can run roundtable doctor to see why.`];
  return [];
}

/** Starts the server, says what it offers and ends it. Throws a Problem if it does not start. */
export async function checkMcpServer(name: string, entry: McpEntry, config: Config): Promise<string> {
  if (!entry.enabled) return "switched off";
  const { projectDir, agentDir } = config;
  const { McpConnection } = await import("../../pi/mcp.ts");
  const connection = new McpConnection({ name, entry, projectDir, agentDir, secrets: secretsOf(config) });
  const { tools, leftOut } = await connection.open();
  await connection.close();
  const note = leftOut.length > 0 ? `; left out, because providers refuse their parameters: ${leftOut.join(", ")}` : "";
  return count(tools.length, "tool") + note;
}
