import { expect, test } from "vitest";
import { tweakPayload } from "../../src/pi/payload.ts";

test("the provider's default takes thinking out of the settings, and never out of messages or tools", () => {
  const kept = { messages: [{ reasoning: "earlier" }], tools: [{ parameters: { properties: { thinking: {} } } }] };
  const body = { ...kept, enable_thinking: false, chat_template_kwargs: { enable_thinking: false, other: 1 } };
  const tweaked = tweakPayload("openai-completions", body, { providerDefault: true });
  expect(tweaked).toEqual({ ...kept, chat_template_kwargs: { other: 1 } });
});

test("Anthropic's cache mark moves from an aside to the block before it, and stays on a tool's result", () => {
  const cache_control = { type: "ephemeral" };
  const [words, aside] = [{ text: "hello" }, { text: "memories" }];
  const asked = (...content) => ({ role: "user", content });
  const tweak = (...messages) => tweakPayload("anthropic-messages", { messages }, { aside: aside.text }).messages;
  expect(tweak(asked(words, { ...aside, cache_control }))).toEqual([asked({ ...words, cache_control }, aside)]);
  const later = [asked(words, aside), asked({ type: "tool_result", cache_control })];
  expect(tweak(...later)).toEqual(later);
});
