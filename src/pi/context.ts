import type { AssistantMessage, Message, Tool, ToolCall, ToolResultMessage } from "@earendil-works/pi-ai";
import { OUTCOME_UNKNOWN } from "./tools.ts";

export interface Framing {
  prompt: string;
  tools: Tool[];
  /** Sent with this turn's requests and never stored, so that it cannot reach another person's turn. */
  aside?: string;
  /** Likewise, by the key of a call: text that stands in for its stored result. */
  fleeting: Map<string, string>;
}

/**
 * The messages of one request. The prompt and tools of this turn are its only system message: Pi would also send
 * earlier ones, and with them the tools of an earlier speaker.
 */
export function frame(messages: Message[], { prompt, tools, aside, fleeting }: Framing): Message[] {
  const body = repair(messages.filter((message) => message.role !== "system")).map((message): Message => {
    const text = message.role === "toolResult" && fleeting.get(keyOf(message) ?? "");
    return text ? { ...message, content: [{ type: "text", text }] } : message;
  });
  const last = body.findLastIndex((message) => message.role === "user");
  const asked = body[last];
  if (aside && asked?.role === "user") {
    const content =
      typeof asked.content === "string" ? [{ type: "text" as const, text: asked.content }] : asked.content;
    body[last] = { ...asked, content: [...content, { type: "text", text: aside }] };
  }
  return [{ role: "system", content: prompt, toolsAdded: tools, timestamp: 0 }, ...body];
}

/** Providers refuse a call without its result, a result without its call, and a message with nothing in it. */
export function repair(messages: Message[]): Message[] {
  const repaired: Message[] = [];
  let unanswered: ToolCall[] = [];
  const answerTheRest = (): void => {
    repaired.push(...unanswered.map((call) => resultOf(call, OUTCOME_UNKNOWN, true)));
    unanswered = [];
  };
  for (const message of messages) {
    if (message.role === "toolResult") {
      const index = unanswered.findIndex((call) => call.id === message.toolCallId);
      if (index < 0) continue;
      unanswered.splice(index, 1);
    } else {
      if (isEmpty(message)) continue;
      answerTheRest();
      if (message.role === "assistant") unanswered = callsOf(message);
    }
    repaired.push(message);
  }
  answerTheRest();
  return repaired;
}

export function callsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((part) => part.type === "toolCall");
}

export function isComplete(message: AssistantMessage): boolean {
  return message.stopReason !== "error" && message.stopReason !== "aborted";
}

export function resultOf(call: ToolCall, text: string, isError: boolean): ToolResultMessage {
  const content = [{ type: "text" as const, text }];
  return { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError, timestamp: 0 };
}

export function keyOf({ details }: ToolResultMessage): string | undefined {
  return (details as { key?: string } | undefined)?.key;
}

function isEmpty(message: Message): boolean {
  if (message.role === "assistant" && !isComplete(message)) return true;
  if (typeof message.content === "string") return !message.content.trim();
  return (message.content ?? []).every(
    (part) => part.type === "thinking" || (part.type === "text" && !part.text.trim()),
  );
}
