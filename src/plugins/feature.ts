import type { Call, Feature } from "../turns/feature.ts";
import type { Plugin, ToolContext } from "./plugin.ts";

/** A plugin gets the public part of each context, and its tools are treated with the same care as an MCP server's. */
export function pluginFeature(plugin: Plugin): Feature {
  const contextOf = ({ person, agent, signal }: Call): ToolContext => ({ person: { ...person }, agent, signal });
  return {
    name: plugin.name,
    prompt: ({ person, agent }) => plugin.prompt?.({ person: { ...person }, agent }),
    commands: plugin.commands,
    tools: plugin.tools?.map((tool) => ({
      ...tool,
      consequential: true,
      hold: (args, call) => tool.hold?.(args, contextOf(call)),
      async run(args, call) {
        // One that is written without types may return anything.
        const result: unknown = await tool.run(args, contextOf(call));
        return typeof result === "string" ? result : (JSON.stringify(result) ?? "");
      },
    })),
  };
}
