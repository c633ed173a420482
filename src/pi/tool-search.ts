// Which tools a request declares, and how a model gets at the rest. Where room is short, a tool that is found is then
// declared. Otherwise only seldom-needed ones are left out, and are called through `tool_call`: a request whose
// declarations stay the same keeps its prompt cache.
import type { Tool, ToolCall } from "@earendil-works/pi-ai";
import { unlessThrown } from "../lib/problem.ts";
import { search } from "../lib/text/search.ts";
import { brief, cut } from "../lib/text/words.ts";
import { declarable } from "./declarable.ts";
import { briefly, isObject } from "./schema.ts";
import { toolNamed } from "./tool-names.ts";
import type { ToolSpec } from "./tools.ts";
import { SMALL_WINDOW } from "./window.ts";

export const TOOL_SEARCH = "tool_search";
export const TOOL_CALL = "tool_call";

/** OpenAI's Completions API refuses more. */
const MOST_DECLARED = 128;
const MOST_FOUND = 4;
export const SEARCH_TOOL: ToolSpec = {
  name: TOOL_SEARCH,
  description: "Load more tools by name or purpose",
  schema: { type: "object", properties: { query: { type: "string" } }, required: ["query"] },
};
const CALL_TOOL: ToolSpec = {
  name: TOOL_CALL,
  description: "Call a tool from tool_search. arguments is JSON.",
  // As text, since some providers take no object whose keys are open.
  schema: {
    type: "object",
    properties: { name: { type: "string" }, arguments: { type: "string" } },
    required: ["name", "arguments"],
  },
};

export function needsSearch(tools: ToolSpec[], window: number): boolean {
  return (window < SMALL_WINDOW || tools.length > MOST_DECLARED) && tools.some(({ everyday }) => !everyday);
}

/** `found` are the tools that searches have given so far. */
export function declare(tools: ToolSpec[], window: number, found: string[]): Tool[] {
  if (!needsSearch(tools, window)) {
    const seldom = leftOut(tools);
    const means = seldom.length > 0 ? [searchToolFor(seldom, window), CALL_TOOL] : [];
    return [...tools.filter((tool) => !seldom.includes(tool)), ...means].map(asDeclared);
  }
  const others = tools.filter(({ everyday }) => !everyday);
  const latest = found.slice(-(window < SMALL_WINDOW ? 2 * MOST_FOUND : MOST_DECLARED / 2));
  return [
    ...tools.filter(({ everyday }) => everyday),
    searchToolFor(others, window),
    ...others.filter(({ name }) => latest.includes(name)),
  ].map((tool) => asDeclared(window < SMALL_WINDOW ? { ...tool, schema: briefly(tool.schema) } : tool));
}

export function searchTools(tools: ToolSpec[], window: number, query: string): { text: string; found: string[] } {
  // Twice, so that a word in a tool's name counts for more than one in its description.
  const described = tools.map((tool) => ({ tool, text: `${tool.name} ${tool.name} ${tool.description}` }));
  const named = query.split(/[^\w-]+/).flatMap((word) => tools.find(({ name }) => name === word) ?? []);
  const hits = search(described, cut(query, 500)).map(({ tool }) => tool);
  const best = [...new Set([...named, ...hits])].slice(0, MOST_FOUND);
  const lines = best.map(
    ({ name, description }) => `- ${name}: ${howToCall(tools, window, name) ?? brief(description, 120)}`,
  );
  const text = best.length > 0 ? `You can now call:\n${lines.join("\n")}` : "No tool matches. Try other words.";
  return { text, found: best.map(({ name }) => name) };
}

/** What stands in for the declaration of a tool that is called through `tool_call`. Undefined for any other. */
export function howToCall(tools: ToolSpec[], window: number, name: string): string | undefined {
  const tool = needsSearch(tools, window) ? undefined : leftOut(tools).find((each) => each.name === name);
  return tool && `${tool.description} Call it through ${TOOL_CALL}, with ${JSON.stringify(declarable(tool.schema))}`;
}

/** The call that is meant, if this one is made through `tool_call`. The transcript keeps it as it was written. */
export function unwrapped(call: ToolCall, tools: Pick<ToolSpec, "name">[] = []): ToolCall {
  const names = tools.map(({ name }) => name);
  if (call.name !== TOOL_CALL || names.includes(TOOL_CALL)) return call;
  const { name, arguments: inner, ...beside } = call.arguments;
  if (typeof name !== "string") return call;
  const given: unknown =
    typeof inner === "string" ? unlessThrown(() => JSON.parse(inner.trim() || "{}")) : (inner ?? {});
  const meant = { ...call, name: toolNamed(name, names) ?? name.replace(/[^\w.-].*/s, "") };
  if (isObject(given)) return { ...meant, arguments: { ...beside, ...given } as ToolCall["arguments"] };
  return { ...meant, arguments: {}, argumentsError: "arguments is not a JSON object" };
}

/** A plugin's tool may have taken one of the two names, or there may be no room for them. All are then declared. */
function leftOut(tools: ToolSpec[]): ToolSpec[] {
  const isTaken = tools.some(({ name }) => name === TOOL_SEARCH || name === TOOL_CALL);
  return isTaken || tools.length >= MOST_DECLARED ? [] : tools.filter(({ seldom }) => seldom);
}

function searchToolFor(tools: ToolSpec[], window: number): ToolSpec {
  const names = cut(tools.map(({ name }) => name).join(", "), Math.min(4000, Math.floor(window / 20)));
  return { ...SEARCH_TOOL, description: `${SEARCH_TOOL.description}: ${names}` };
}

function asDeclared({ name, description, schema }: ToolSpec): Tool {
  return { name, description, parameters: declarable(schema) };
}
