import * as fc from "fast-check";
import { expect, test } from "vitest";
import { draftOf, isCallAsText, withoutSilence, withoutThinking } from "../../src/pi/reply-text.ts";

test.each([
  "<think>\nHmm, `a` or ```b\n</think>\n\nAt six.",
  "Hmm.\n</think>\n\nAt six.",
  "[THINK]Hmm.[/THINK]At six.",
  "<think></think><think>Hmm</think>At six.",
  "Hmm, a stray ``` here.\n</think>\nAt six.",
  "Hmm.</think>At six.",
  "Hmm, six\n</think>\n\nAt six.",
  "They wrote `</think>`, and:\n```\n</think>\n```\nSo, six. </think>\nAt six.",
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
  "Use options[silent] here, or flags[ SILENT ].",
  "It reads options[silent]",
  "Set the mode to [silent].",
  "[silent] is the marker.",
  "Answer with `[silent]`.",
  "It answers with this:\n[silent]",
  "Add a section.\n\n[silent]\nlevel = 0",
  "Like so.\n```ini\n[silent]\n```",
  "Like so.\n\n    [silent]",
  'It ends with "</think>" and goes on.',
  "Its last tag is </think>\nThen it answers.",
  "It ends with\n</think>\nand then answers.",
  "It ends with\n</think>\nThat is all.",
  "It ends with\n\n</think>\n\nThat is all.",
  "It ends with\n</think>",
  "It ends with:\n\n</think>\n\nThen it answers.",
  "Like so.\n\n    </think>\n\nThen it answers.",
  "Like so.\n> </think>\nThen it answers.",
  "Use text.split(/</think>/) or ``a ` </think>``.",
  "Write it so:\n<thinking>\nsteps\n</thinking>\nThat is all.",
  "Like so.\n````md\n```\n</think>\n```\n````\nThat is all.",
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

test("once thinking has ended, or where it comes apart from the text, a closing tag is the answer's own", () => {
  const answer = "One.\n</think>\nTwo.";
  expect(withoutThinking(`<think>Hmm</think>${answer}`)).toBe(answer);
  expect(withoutThinking(`Hmm.\n</think>\n${answer}`)).toBe(answer);
  expect(withoutThinking(answer, "apart")).toBe(answer);
});

test("a draft keeps its start while a tag in inline code arrives", () => {
  const text = "Split it. Use `Done.</think>Next` for that.";
  for (let end = 9; end <= text.length; end++) expect(draftOf(text.slice(0, end))).toMatch(/^Split it\./);
});

test("a model that is known to think first may leave a fence open while it does", () => {
  expect(withoutThinking("Try:\n```js\nlet a\n</think>\nAt six.", "first")).toBe("At six.");
});

test("whatever a code block holds is posted as written, and every draft of it is a start of the answer", async () => {
  const piece = fc.constantFrom(
    "</think>",
    "<think>",
    "[/THINK]",
    "[silent]",
    "a[silent]",
    "\n",
    "\n",
    " ",
    "Done.",
    "`",
  );
  const code = fc.array(piece, { maxLength: 12 }).map((pieces) => pieces.join("").replace(/`+/g, "`"));
  await fc.assert(
    fc.property(code, fc.constantFrom("```", "````", "~~~"), (body, fence) => {
      const text = `Here it is.\n${fence}\n${body}\n${fence}\nThat is all.`;
      expect(withoutSilence(withoutThinking(text))).toBe(text);
      for (let end = 12; end <= text.length; end++) {
        const draft = draftOf(text.slice(0, end));
        expect(draft).toBe(text.slice(0, Math.max(11, draft.length)));
      }
    }),
    { seed: 23 },
  );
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
  "Usage: tides [OPTIONS] [ARGS]...",
  "Qwen wraps calls in `<tool_call>{...}</tool_call>`.",
  `A call looks like {"name": "write", "arguments": {}}. ${"Each field has its meaning. ".repeat(12)}`,
])("%j is not", (text) => {
  expect(isCallAsText(text, ["write"])).toBe(false);
});

test("no draft shows a think block, a call's arguments or the silence marker, wherever the stream stands", () => {
  for (const text of [...CALLS, "<think>path</think>Six.", "Nothing new. [silent]"]) {
    for (let end = 0; end <= text.length; end++) expect(draftOf(text.slice(0, end))).not.toMatch(/path|<t\w*$|\[s/);
  }
  expect(draftOf("Hmm, the tides", "first")).toBe("");
  expect(draftOf("Hmm\n</think>\nHigh", "first")).toBe("High");
  expect(draftOf("High water is at")).toBe("High water is at");
});
