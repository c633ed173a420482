// The bot's calls and turns as Pi's events, and what an extension makes of them.
import { contentText } from "@earendil-works/pi-ai";
import type { ToolDefinition } from "@earendil-works/pi-coding-agent";
import { explain } from "../../lib/problem.ts";
import type { Extension, Occasion } from "./extension.ts";

export interface ToolEvent {
  toolCallId: string;
  toolName: string;
  input: Record<string, unknown>;
}

export interface ToolResult {
  text: string;
  failed: boolean;
  details?: unknown;
}

const HOOK_SECONDS = 10;
/** Stands for the bot's own prompt, which may hold private text and which an extension can only add to. */
const OWN_PROMPT = "[The agent's own instructions]";

function runHook<T>(extension: Extension, event: string, occasion: Occasion, work: () => Promise<T>): Promise<T> {
  return extension.run(occasion, work, Math.min(HOOK_SECONDS, extension.entry.timeout)).catch((cause: unknown) => {
    throw new Error(`The ${event} hook of the extension ${extension.name} failed: ${explain(cause)}`, { cause });
  });
}

/** Throws if the call must not run. The extension may change `event.input`. */
export async function emitToolCall(extension: Extension, occasion: Occasion, event: ToolEvent): Promise<void> {
  const emit = () => extension.runner.emitToolCall({ type: "tool_call", ...event });
  const { block, reason = "It gave no reason." } = (await runHook(extension, "tool_call", occasion, emit)) ?? {};
  if (block) throw new Error(`The extension ${extension.name} blocked this call. ${reason}`);
}

export async function emitToolResult(
  extension: Extension,
  occasion: Occasion,
  event: ToolEvent,
  { text, failed, details }: ToolResult,
): Promise<ToolResult> {
  return runHook(extension, "tool_result", occasion, async () => {
    const result = { content: [{ type: "text" as const, text }], isError: failed, details };
    const changed = {
      ...result,
      ...(await extension.runner.emitToolResult({ type: "tool_result", ...event, ...result })),
    };
    return { text: contentText(changed.content), failed: changed.isError, details: changed.details };
  });
}

/** What the extension adds to the system prompt, in any of the ways that Pi offers. */
export function promptAddition(extension: Extension, occasion: Occasion, prompt: string, cwd: string): Promise<string> {
  return runHook(extension, "before_agent_start", occasion, async () => {
    const { messages, systemPromptOptions: options } = await extension.runner.emitBeforeAgentStart(
      { messageType: "user", prompt },
      { customPrompt: OWN_PROMPT, cwd },
    );
    const { forceSystemPrompt: whole, customPrompt, appendSystemPrompt, contextFiles, sections } = options;
    const parts = [
      customPrompt,
      appendSystemPrompt,
      ...contextFiles.map(({ content }) => content),
      ...Object.values(sections),
    ];
    const unseen = parts.filter((part) => part && !whole?.includes(part));
    return [whole, ...unseen, ...options.promptGuidelines, ...messages.map(({ content }) => contentText(content))]
      .map((text) => text?.replace(OWN_PROMPT, "").replace(`<cwd>\n${cwd}\n</cwd>`, "").trim())
      .filter(Boolean)
      .join("\n\n");
  });
}

export function execute(
  extension: Extension,
  occasion: Occasion,
  tool: ToolDefinition,
  { toolCallId, input }: ToolEvent,
): Promise<ToolResult & { images: Buffer[] }> {
  return extension.run(occasion, async (signal) => {
    const context = extension.runner.createToolContext(toolCallId, signal);
    const { content, details, isError } = await tool.execute(toolCallId, input, signal, undefined, context);
    const images = content.flatMap((part) => (part.type === "image" ? Buffer.from(part.data, "base64") : []));
    return { text: contentText(content), failed: isError === true, details, images };
  });
}

export async function runCommand(extension: Extension, occasion: Occasion, name: string, args: string): Promise<void> {
  const { runner } = extension;
  await extension.run(occasion, () => runner.getCommand(name)?.handler(args, runner.createCommandContext()));
}
