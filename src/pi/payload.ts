/** Changes to a request's body that Pi has no option for. */
export interface RequestTweaks {
  /** Leave out every thinking field, so that the provider's default applies. */
  providerDefault?: boolean;
  fast?: boolean;
  forceTool?: string;
}

type Body = Record<string, unknown>;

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
  return body;
}

function withoutThinking(body: Body): Body {
  const kept = Object.entries(body).filter(([key]) => !THINKING_FIELDS.includes(key));
  return Object.fromEntries(
    kept.map(([key, value]) => [key, value && NESTED_SETTINGS.includes(key) ? withoutThinking(value as Body) : value]),
  );
}
