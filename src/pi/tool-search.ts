import type { Tool } from "@earendil-works/pi-ai";
import { search } from "../lib/text/search.ts";
import { brief, cut } from "../lib/text/words.ts";
import { declarable } from "./declarable.ts";
import { briefly } from "./schema.ts";
import type { ToolSpec } from "./tools.ts";
import { SMALL_WINDOW } from "./window.ts";

export const TOOL_SEARCH = "tool_search";

/** OpenAI's Completions API refuses more. */
const MOST_DECLARED = 128;
const MOST_FOUND = 4;
export const SEARCH_TOOL: ToolSpec = {
  name: TOOL_SEARCH,
  description: "Load more tools by name or purpose",
  schema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
};

export function needsSearch(tools: ToolSpec[], window: number): boolean {
  return (window < SMALL_WINDOW || tools.length > MOST_DECLARED) && tools.some(({ everyday }) => !everyday);
}

/** All tools where they fit. Otherwise the everyday ones, tool_search, and the latest of those that it has `found`. */
export function declare(tools: ToolSpec[], window: number, found: string[]): Tool[] {
  if (!needsSearch(tools, window)) return tools.map(asDeclared);
  const others = tools.filter(({ everyday }) => !everyday);
  const latest = found.slice(-(window < SMALL_WINDOW ? 2 * MOST_FOUND : MOST_DECLARED / 2));
  const names = cut(others.map(({ name }) => name).join(", "), Math.min(4000, Math.floor(window / 20)));
  return [
    ...tools.filter(({ everyday }) => everyday),
    { ...SEARCH_TOOL, description: `${SEARCH_TOOL.description}: ${names}` },
    ...others.filter(({ name }) => latest.includes(name)),
  ].map((tool) => asDeclared(window < SMALL_WINDOW ? { ...tool, schema: briefly(tool.schema) } : tool));
}

export function searchTools(tools: ToolSpec[], query: string): { text: string; found: string[] } {
  // Twice, so that a word in a tool's name counts for more than one in its description.
  const described = tools.map((tool) => ({ tool, text: `${tool.name} ${tool.name} ${tool.description}` }));
  const named = query.split(/[^\w-]+/).flatMap((word) => tools.find(({ name }) => name === word) ?? []);
  const hits = search(described, cut(query, 500)).map(({ tool }) => tool);
  const best = [...new Set([...named, ...hits])].slice(0, MOST_FOUND);
  const lines = best.map(({ name, description }) => `- ${name}: ${brief(description, 120)}`);
  const text = best.length > 0 ? `You can now call:\n${lines.join("\n")}` : "No tool matches. Try other words.";
  return { text, found: best.map(({ name }) => name) };
}

function asDeclared({ name, description, schema }: ToolSpec): Tool {
  return { name, description, parameters: declarable(schema) };
}
