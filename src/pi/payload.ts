/** Changes to a request's body that Pi has no option for. */
export interface RequestTweaks {
  /** Leave out every thinking field, so that the provider's default applies. */
  providerDefault?: boolean;
  fast?: boolean;
  forceTool?: string;
  /** The answer, counted from the end, up to which an earlier request has been cached. */
  cachedUpTo?: number;
}

/** A request as its API takes it. */
export type Body = Record<string, unknown>;

type Block = { cache_control?: object };
type AnthropicMessage = { role: string; content: string | Block[] };

const THINKING_FIELDS = [
  "thinking",
  "reasoning",
  "reasoning_effort",
  "reasoningEffort",
  "promptMode",
  "enable_thinking",
  "thinkingConfig",
  "thinking_level",
];
/** Parts of a body that may hold thinking fields of their own. */
const NESTED_SETTINGS = [
  "config",
  "generation_config",
  "chat_template_kwargs",
  "chat_template_args",
  "additionalModelRequestFields",
];

const forceForResponses = (body: Body, name: string): Body => ({ ...body, tool_choice: { type: "function", name } });

const forceForGoogle = (body: Body, name: string): Body => {
  const toolConfig = { functionCallingConfig: { mode: "ANY", allowedFunctionNames: [name] } };
  return { ...body, config: { ...(body.config as Body), toolConfig } };
};

const FORCING: Record<string, (body: Body, name: string) => Body> = {
  "openai-completions": (body, name) => ({ ...body, tool_choice: { type: "function", function: { name } } }),
  "openai-responses": forceForResponses,
  "azure-openai-responses": forceForResponses,
  "anthropic-messages": (body, name) => ({ ...body, tool_choice: { type: "tool", name } }),
  "google-generative-ai": forceForGoogle,
  "google-vertex": forceForGoogle,
};

export function canForceTool(api: string): boolean {
  return api in FORCING;
}

export function tweakPayload(api: string, payload: unknown, tweaks: RequestTweaks): unknown {
  let body = payload as Body;
  if (tweaks.providerDefault) body = withoutThinkingFields(body);
  if (tweaks.fast) body = { ...body, service_tier: "priority" };
  if (tweaks.forceTool) body = FORCING[api]?.(body, tweaks.forceTool) ?? body;
  if (tweaks.cachedUpTo && api === "anthropic-messages") body = markedAt(tweaks.cachedUpTo, body);
  return body;
}

/** Anthropic looks for a cached prefix only within 20 blocks of a mark. Many calls at once, or other speakers, add more. */
function markedAt(answer: number, body: Body): Body {
  const messages = body.messages as AnthropicMessage[];
  const blocksOf = ({ content }: AnthropicMessage): Block[] =>
    typeof content === "string" ? [{ type: "text", text: content } as Block] : content;
  const answers = [...messages.keys()].filter((index) => messages[index]?.role === "assistant");
  const end = messages.findLastIndex(
    (message, index) => index < (answers.at(-answer) ?? 0) && message.content.length > 0,
  );
  const since = messages.slice(end + 1).flatMap((message) => (message.content.length > 0 ? blocksOf(message) : [{}]));
  const [cached, { cache_control } = {}] = [messages[end], since.findLast((block) => block.cache_control)];
  if (!cached || !cache_control || since.length < 15) return body;
  const blocks = blocksOf(cached);
  const content = blocks.with(-1, { ...blocks.at(-1), cache_control });
  // At most four marks are allowed, and the one on the system prompt covers the tools too.
  const tools = (body.tools as Block[] | undefined)?.map(({ cache_control: _, ...tool }) => tool);
  return { ...body, ...(tools && { tools }), messages: messages.with(end, { ...cached, content }) };
}

function withoutThinkingFields(body: Body): Body {
  const kept = Object.entries(body).filter(([key]) => !THINKING_FIELDS.includes(key));
  return Object.fromEntries(
    kept.map(([key, value]) => [
      key,
      value && NESTED_SETTINGS.includes(key) ? withoutThinkingFields(value as Body) : value,
    ]),
  );
}
