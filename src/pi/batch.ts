import type { ToolCall } from "@earendil-works/pi-ai";
import { explain } from "../lib/problem.ts";
import { readArguments } from "./arguments.ts";
import type { ToolRequest, ToolSpec } from "./tools.ts";

/** The calls of one answer. */
export interface Batch {
  answer: string;
  calls: ToolCall[];
}

/** One call of a batch, with small slips such as "5" for 5 mended. `misfit` says why its arguments will not do. */
export function requestAt(
  { answer, calls }: Batch,
  index: number,
  tools: ToolSpec[],
): ToolRequest & { misfit?: string } {
  const [first, ...rest] = calls.slice(index).map((call) => readCall(call, tools));
  if (!first) throw new RangeError(`The batch has no call ${index}.`);
  const end = rest.findIndex(({ misfit }) => misfit);
  return { ...first, key: `${answer}.${index}`, later: end < 0 ? rest : rest.slice(0, end) };
}

export function readCall(call: ToolCall, tools: ToolSpec[]): { name: string; args: unknown; misfit?: string } {
  const { name } = call;
  const tool = tools.find((each) => each.name === name);
  if (!tool) return { name, args: call.arguments };
  try {
    return { name, args: readArguments(call, tool) };
  } catch (error) {
    // Pi goes on to repeat the arguments, which the model has already.
    return { name, args: call.arguments, misfit: explain(error).split("\n\nReceived arguments")[0] };
  }
}
