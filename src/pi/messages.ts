import type {
  AssistantMessage,
  ImageContent,
  Message,
  TextContent,
  ToolCall,
  ToolResultMessage,
} from "@earendil-works/pi-ai";
import type { SessionEntry } from "@earendil-works/pi-coding-agent";
import { type ImageFile, OUTCOME_UNKNOWN } from "./tools.ts";

export interface Answer extends AssistantMessage {
  /** Whose private text the model could see. */
  reader?: string;
  /** The places, among its calls, of those that only that reader may see. */
  privateCalls?: number[];
  /** Its text began with thinking that had no opening tag. */
  opensInThought?: boolean;
}

/** An entry that the model still sees, with its message as later edits have left it. */
export interface Visible {
  entry: SessionEntry;
  message?: Message;
  ofThisTurn: boolean;
}

/** Format 1 stored `data` instead of a path. */
export type StoredImage = ImageContent & Partial<ImageFile> & { bytes?: number };

/** What is stored with a tool's result, beside its text. */
export type ResultDetails = {
  key?: string;
  ends?: boolean;
  skipped?: boolean;
  private?: { reader: string; text: string };
  /** The tools that are declared from here on. */
  found?: string[];
  reminder?: string;
  /** Of the call and its result. It and the next two tell a repeat from progress. */
  fingerprint?: string;
  mayChange?: boolean;
  waiting?: boolean;
  /** It was one repeat too many, and ends the turn. */
  stuck?: number;
};

export function textPart(text: string): TextContent {
  return { type: "text", text };
}

/** In the tag that agents are told only the bot writes. */
export function noteOf(text: string): string {
  return `<rt:note>\n${text}\n</rt:note>`;
}

export function partsOf(content: string | (TextContent | ImageContent)[]): (TextContent | ImageContent)[] {
  return typeof content === "string" ? [textPart(content)] : content;
}

export function callsOf(message: AssistantMessage): ToolCall[] {
  return message.content.filter((part) => part.type === "toolCall");
}

export function imagesOf(message: Message): StoredImage[] {
  const holdsImages = message.role === "user" || message.role === "toolResult";
  return holdsImages ? partsOf(message.content).filter((part) => part.type === "image") : [];
}

export function isComplete(message: AssistantMessage): boolean {
  return message.stopReason !== "error" && message.stopReason !== "aborted";
}

export function isCutOff(answer: AssistantMessage): boolean {
  return answer.stopReason === "length";
}

export function resultOf(call: ToolCall, text: string, isError: boolean): ToolResultMessage {
  const content = [textPart(text)];
  return { role: "toolResult", toolCallId: call.id, toolName: call.name, content, isError, timestamp: 0 };
}

export function detailsOf({ details }: ToolResultMessage): ResultDetails {
  return (details ?? {}) as ResultDetails;
}

/**
 * Providers refuse a call without its result, a result without its call, and a message with nothing in it.
 * Some also need the roles to alternate, so user messages that follow each other become one.
 */
export function wellFormed(messages: Message[]): Message[] {
  const formed: Message[] = [];
  let unanswered: ToolCall[] = [];
  const answerTheRest = (): void => {
    formed.push(...unanswered.map((call) => resultOf(call, OUTCOME_UNKNOWN, true)));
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
    const last = formed.at(-1);
    if (message.role === "user" && last?.role === "user") {
      formed[formed.length - 1] = { ...last, content: [...partsOf(last.content), ...partsOf(message.content)] };
    } else {
      formed.push(message);
    }
  }
  answerTheRest();
  return formed;
}

function isEmpty(message: Message): boolean {
  if (message.role === "system") return false;
  if (message.role === "assistant" && !isComplete(message)) return true;
  if (typeof message.content === "string") return !message.content.trim();
  return (message.content ?? []).every(
    (part) => part.type === "thinking" || (part.type === "text" && !part.text.trim()),
  );
}
