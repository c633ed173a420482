// How a test makes a scripted agent call tools: a person's message carries the calls.
import type { ModelReply, ModelScript } from "../../src/testing/index.ts";

export function call(name: string, args: object = {}): ModelReply {
  return { toolCalls: [{ name, args }] };
}

/** The line that makes an `obedient` agent call these tools. It is encoded, so that no search mistakes it for a result. */
export function order(...calls: { name: string; args?: object }[]): string {
  return `CALL ${Buffer.from(JSON.stringify(calls)).toString("hex")}`;
}

/** Makes the calls that the newest message orders. `afterCalls` answers their results, and `otherwise` all else. */
export function obedient(
  otherwise: ModelScript = () => "Noted.",
  afterCalls: ModelScript = ({ toolResult }) => `Result: ${toolResult}`,
): ModelScript {
  return (request) => {
    const newest = request.text.split(/<rt:(?=message|said|report|answer|request)/).at(-1);
    const calls = request.body.messages.at(-1)?.role === "user" && /\bCALL (\w+)/.exec(newest)?.[1];
    if (calls) return { toolCalls: JSON.parse(Buffer.from(calls, "hex").toString()) };
    return (request.toolResult === undefined ? otherwise : afterCalls)(request);
  };
}
