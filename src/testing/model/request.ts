interface ChatMessage {
  role: "system" | "developer" | "user" | "assistant" | "tool";
  content?: string | { type: string; text?: string }[] | null;
}

export interface ChatBody {
  model: string;
  messages: ChatMessage[];
  tools?: { function: { name: string } }[];
  reasoning_effort?: string;
  [field: string]: unknown;
}

export interface ModelRequest {
  model: string;
  system: string;
  tools: string[];
  /** `reasoning_effort`; "none" when thinking is turned off. */
  effort: string | undefined;
  /** The latest run of user messages. It stays the same through the tool rounds of a turn. */
  text: string;
  /** The last tool result, unless the model has spoken since. */
  toolResult: string | undefined;
  body: ChatBody;
  at: number;
  /** "aborted" means that the client hung up before the answer was complete. */
  state: "open" | "answered" | "aborted";
}

/** Pi puts this between a result and the next message, for servers that need roles to alternate. No model said it. */
const BRIDGE = "I have processed the tool results.";

export function describeRequest(body: ChatBody): ModelRequest {
  const instructions = body.messages.filter(isInstruction);
  const dialogue = body.messages.filter((message) => !isInstruction(message));
  const upToLastUser = dialogue.slice(0, dialogue.findLastIndex(({ role }) => role === "user") + 1);
  const asked = upToLastUser.slice(upToLastUser.findLastIndex(({ role }) => role !== "user") + 1);
  const lastStep = dialogue.findLast(({ role, content }) => role !== "user" && content !== BRIDGE);
  return {
    model: body.model,
    system: instructions.map(textOf).join("\n"),
    tools: body.tools?.map((tool) => tool.function.name) ?? [],
    effort: body.reasoning_effort,
    text: asked.map(textOf).join("\n"),
    toolResult: lastStep?.role === "tool" ? textOf(lastStep) : undefined,
    body,
    at: Date.now(),
    state: "open",
  };
}

function isInstruction({ role }: ChatMessage): boolean {
  return role === "system" || role === "developer";
}

function textOf({ content }: ChatMessage): string {
  return Array.isArray(content) ? content.flatMap((part) => part.text ?? []).join("\n") : (content ?? "");
}
