import { expect, test } from "vitest";
import { mayUse } from "../../../src/core/team/rules.ts";

const TOOLS = ["bash", "web_read", "mcp__my_server__look_up"];
const usableWith = (tools?: string[]) =>
  TOOLS.filter((tool) => mayUse({ name: "cook", displayName: "Cook", prompt: "", tools }, tool));

test("an agent may use every tool until it has a list, and then only those on it", () => {
  expect(usableWith()).toEqual(TOOLS);
  expect(usableWith([])).toEqual([]);
  expect(usableWith(["bash", "web_*"])).toEqual(["bash", "web_read"]);
});

test("an MCP tool may be spelled as its server spells it", () => {
  expect(usableWith(["mcp__my-server__*"])).toEqual(["mcp__my_server__look_up"]);
  expect(usableWith(["mcp__my-server__look.up"])).toEqual(["mcp__my_server__look_up"]);
});
