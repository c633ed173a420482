import { expect, test } from "vitest";
import { noSuchTool, toolNamed, withToolsNamed } from "../../src/pi/tool-names.ts";

const NAMES = [
  "read",
  "write",
  "bash",
  "web_read",
  "web_search",
  "tool_search",
  "search",
  "send_file",
  "mcp__tides__gauge",
];

test.each([
  ["functions.read", "read"],
  ["Read", "read"],
  ["read ", "read"],
  ["`read`", "read"],
  ["read()", "read"],
  ["functions.read:0", "read"],
  ["functions_read", "read"],
  ["default_api:bash", "bash"],
  ["bash<|channel|>commentary", "bash"],
  ["WebSearch", "web_search"],
  ["web-read", "web_read"],
  ["functions.tool_search", "tool_search"],
  ["mcp_tides_gauge", "mcp__tides__gauge"],
])("%j plainly names %s", (written, name) => {
  expect(toolNamed(written, NAMES)).toBe(name);
});

test.each(["raed", "github.read", "mcp__web__read", "rewrite", ""])("%j is not guessed at", (written) => {
  expect(toolNamed(written, NAMES)).toBeUndefined();
});

test.each(['memory_add text="Biopsy"', 'memory_add({"text":"Biopsy"})', "memory_add\nBiopsy"])(
  "the arguments in the name %j are not kept",
  (name) => {
    const { content } = withToolsNamed({ content: [{ type: "toolCall", name }] }, NAMES);
    expect(content).toEqual([{ type: "toolCall", name: "memory_add(...)" }]);
  },
);

test("a name that fits two tools names neither", () => {
  expect(toolNamed("AB", ["a_b", "ab"])).toBeUndefined();
});

test.each([
  ["raed", "read"],
  ["read_file", "read"],
  ["write_file", "write"],
  ["run_bash", "bash"],
  ["functions.web_serach", "web_search"],
  ["gauge", "mcp__tides__gauge"],
])("for %j the nearest name is %s", (written, name) => {
  expect(noSuchTool(written, NAMES)).toContain(`The nearest names: ${name},`);
});
