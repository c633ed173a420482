import { expect, test } from "vitest";
import { tweakPayload } from "../../src/pi/payload.ts";

test("the provider's default takes thinking out of the settings, and never out of messages or tools", () => {
  const kept = { messages: [{ reasoning: "earlier" }], tools: [{ parameters: { properties: { thinking: {} } } }] };
  const body = { ...kept, enable_thinking: false, chat_template_kwargs: { enable_thinking: false, other: 1 } };
  const tweaked = tweakPayload("openai-completions", body, { providerDefault: true });
  expect(tweaked).toEqual({ ...kept, chat_template_kwargs: { other: 1 } });
});
