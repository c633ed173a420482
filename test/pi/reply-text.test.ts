import { expect, test } from "vitest";
import { draftOf, isCallAsText, withoutSilence, withoutThinking } from "../../src/pi/reply-text.ts";

test.each([
  "<think>\nHmm, `a` or ```b\n</think>\n\nAt six.",
  "Hmm.\n</think>\n\nAt six.",
  "[THINK]Hmm.[/THINK]At six.",
  "<think></think><think>Hmm</think>At six.",
  "Hmm, a stray ``` here.\n</think>\nAt six.",
  "Hmm.</think>At six.",
  "<|channel>thought\nHmm<channel|>At six.",
])("thinking is taken out of %j", (text) => {
  expect(withoutThinking(text)).toBe("At six.");
});

test.each([
  "Strip the `</think>` tag.",
  "Like so:\n```\n<think>a</think>\n```",
  "A <think> tag opens it.",
  "Put <thinking>your steps</thinking> before the answer.",
  "The tag </think> ends it.",
  "[silent](https://example.com)",
])("%j is an answer as it stands", (text) => {
  expect(withoutSilence(withoutThinking(text))).toBe(text);
});

test.each([
  ["[silent]", ""],
  ["**[SILENT]**.", ""],
  ["`[silent]`", ""],
  ["Nothing new. [silent]", "Nothing new."],
  ["[silent]\nNothing new.", "Nothing new."],
])("the silence marker is taken out of %j", (text, shown) => {
  expect(withoutSilence(text)).toBe(shown);
});

const CALLS = [
  '{"arguments": {"path": "a"}, "name": "write"}\nI have saved it.',
  '```xml\n<tool_call>\n{"name": "write", "arguments": {"path": "a"}}\n</tool_call>\n```',
  '[write(path="a")]',
  '```tool_code\nprint(default_api.write(path="a"))\n```',
  'write[ARGS]{"path": "a"}',
  '<|channel|>commentary to=functions.write<|message|>{"path": "a"}',
  '<tool_call>\n{"name": "write", "arguments": {"path": "a"}}\n</tool_call>',
  "Saving.\n<function=write>\n<parameter=path>a</parameter></function>",
  '[TOOL_CALLS]write[ARGS]{"path": "a"}',
  '<|python_tag|>{"name": "write", "parameters": {"path": "a"}}',
  '{"name": "write", "arguments": {"path": "a"}}',
  'I will save it.\n```json\n{\n  "name": "write",\n  "arguments": {"path": "a"}\n}\n```',
];

test.each(CALLS)("%j is a call written as text", (text) => {
  expect(isCallAsText(text, ["write"])).toBe(true);
});

test.each([
  '{"name": "Petrel", "arguments": 3}',
  "Qwen wraps calls in `<tool_call>{...}</tool_call>`.",
  `A call looks like {"name": "write", "arguments": {}}. ${"Each field has its meaning. ".repeat(12)}`,
])("%j is not", (text) => {
  expect(isCallAsText(text, ["write"])).toBe(false);
});

test("no draft shows a think block, a call's arguments or the silence marker, wherever the stream stands", () => {
  for (const text of [...CALLS, "<think>path</think>Six.", "Nothing new. [silent]"]) {
    for (let end = 0; end <= text.length; end++) expect(draftOf(text.slice(0, end))).not.toMatch(/path|<t\w*$|\[s/);
  }
  expect(draftOf("Hmm, the tides", true)).toBe("");
  expect(draftOf("Hmm\n</think>\nHigh", true)).toBe("High");
  expect(draftOf("High water is at")).toBe("High water is at");
});
