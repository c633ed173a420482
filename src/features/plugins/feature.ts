import type { Plugin, Tool, ToolContext } from "../../config/plugin.ts";
import { outsideEffects } from "../../core/changes.ts";
import type { Basics } from "../../core/core.ts";
import type { Feature, FeatureModule } from "../../core/feature.ts";
import type { Call, TurnTool } from "../../core/tool.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { plain } from "../../lib/text/fence.ts";

export const checks: FeatureModule["checks"] = async function* (config, _, builtInTools) {
  for (const { name, tools = [], commands = [] } of config.plugins) {
    const builtIn = await builtInTools();
    const gives = [
      ...tools.map(({ name }) => (builtIn.includes(name) ? `${name}, which replaces the built-in tool` : name)),
      ...commands.map(({ name }) => `/${name}`),
    ];
    yield { name: `plugin ${name}`, ok: true, detail: gives.join("; ") || "It has no tools or commands." };
  }
};

export default function plugins({ config }: Basics): Feature<"prompt" | "tools" | "chat">[] {
  return config.plugins.map(asFeature);
}

/** A plugin gets the public part of each context, and its tools are treated with the same care as an MCP server's. */
function asFeature(plugin: Plugin, index: number): Feature<"prompt" | "tools" | "chat"> {
  return {
    name: plugin.name,
    tools: plugin.tools?.map(asTurnTool),
    commands: plugin.commands,
    async prompt({ person, agent }) {
      try {
        const text = await plugin.prompt?.({ person: { ...person }, agent });
        // Two plugins may have one name.
        return text ? [{ name: `plugin ${index + 1}: ${plugin.name}`, text: String(text), private: true }] : undefined;
      } catch (cause) {
        // The section may hold rules, so the turn does not go on without it.
        const fault = plain(`The prompt of the plugin ${plugin.name} failed: ${explain(cause)}.`);
        throw new Problem(fault, "Correct the plugin, or take it out of the config.", { cause });
      }
    },
  };
}

function asTurnTool(tool: Tool): TurnTool {
  const contextOf = ({ person, agent, signal }: Call): ToolContext => ({ person: { ...person }, agent, signal });
  return {
    ...tool,
    consequential: true,
    effects: outsideEffects(tool.name),
    hold: (args, call) => tool.hold?.(args, contextOf(call)),
    async run(args, call) {
      // One that is written without types may return anything.
      const result: unknown = await tool.run(args, contextOf(call));
      return typeof result === "string" ? result : (JSON.stringify(result) ?? "");
    },
  };
}
