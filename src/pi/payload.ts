/** Changes to a request's body that Pi has no option for. */
export interface RequestTweaks {
  /** Leave out every thinking field, so that the provider's default applies. */
  providerDefault?: boolean;
  fast?: boolean;
  forceTool?: string;
  /** Text at the end of the last user message that the next turn's requests will not hold. */
  aside?: string;
}

type Body = Record<string, unknown>;
type AnthropicMessage = { role: string; content: string | { text?: string; cache_control?: object }[] };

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
  if (tweaks.providerDefault) body = withoutThinking(body);
  if (tweaks.fast) body = { ...body, service_tier: "priority" };
  if (tweaks.forceTool) body = FORCING[api]?.(body, tweaks.forceTool) ?? body;
  if (tweaks.aside && api === "anthropic-messages") body = cachedBefore(tweaks.aside, body);
  return body;
}

/** Anthropic finds a cached prefix only where a request marked its end, so a mark on the aside would never be hit. */
function cachedBefore(aside: string, body: Body): Body {
  const messages = body.messages as AnthropicMessage[];
  const index = messages.findLastIndex(({ role }) => role === "user");
  const asked = messages[index];
  if (!asked || typeof asked.content === "string") return body;
  const [lasting, last] = asked.content.slice(-2);
  if (last?.text !== aside || !last.cache_control) return body;
  const { cache_control, ...unmarked } = last;
  const content = [...asked.content.slice(0, -2), { ...lasting, cache_control }, unmarked];
  return { ...body, messages: messages.with(index, { ...asked, content }) };
}

function withoutThinking(body: Body): Body {
  const kept = Object.entries(body).filter(([key]) => !THINKING_FIELDS.includes(key));
  return Object.fromEntries(
    kept.map(([key, value]) => [key, value && NESTED_SETTINGS.includes(key) ? withoutThinking(value as Body) : value]),
  );
}
