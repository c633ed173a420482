import type { ToolCall } from "@earendil-works/pi-ai";
import { type Answer, detailsOf } from "./messages.ts";
import type { Visible } from "./transcript.ts";

/** A call with a private result, such as one that stores a memory, shows its text arguments to that reader alone. */
export function withoutPrivateArguments(visible: Visible[], reader?: string): Visible[] {
  // A result's key is its answer's id and the call's place in it.
  const hidden = new Set<string | undefined>();
  for (const { entry } of visible) {
    if (entry.type !== "message" || entry.message.role !== "toolResult") continue;
    const details = detailsOf(entry.message);
    if (details.private && details.private.reader !== reader) hidden.add(details.key);
  }
  if (hidden.size === 0) return visible;

  return visible.map((each) => {
    const { entry, message } = each;
    if (message?.role !== "assistant") return each;
    let place = 0;
    const content = message.content.map((part) =>
      part.type === "toolCall" && hidden.has(`${entry.id}.${place++}`) ? masked(part) : part,
    );
    if (content.every((part, index) => part === message.content[index])) return each;
    // Its thinking may repeat the arguments, and is signed over them.
    const answer: Answer = { ...message, model: "", content: content.filter(({ type }) => type !== "thinking") };
    return { ...each, message: answer };
  });
}

function masked(call: ToolCall): ToolCall {
  const fields = Object.entries(call.arguments).map(([name, value]) => [
    name,
    typeof value === "string" ? "[private]" : value,
  ]);
  return { ...call, arguments: Object.fromEntries(fields) };
}
