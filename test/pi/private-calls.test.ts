import { expect } from "vitest";
import { test } from "../support/concurrent.ts";
import { converse, shown, tool } from "./conversation.ts";

const tools = [tool("keep"), tool("look"), tool("memory_search")];
const isPrivate = async ({ name }) => name === "keep";
const keep = (args: object) => ({ name: "keep", args });
const look = { name: "look", args: { content: "in plain sight" } };

test("whatever comes of a private call, only its reader sees it, and each reader's requests only grow", async (context) => {
  const { say, replies, requests } = await converse(context);
  const seen = { alice: [], bob: [] };
  const turn = async (reader: string, more = {}) => {
    const before = requests.length;
    await say("Hello", { reader, tools, isPrivate, ...more }).catch(() => {});
    seen[reader].push(...requests.slice(before).map(({ body }) => body.messages));
  };
  const misfit = async ({ call }) => ({ text: JSON.stringify(call.arguments), failed: true, misfit: true });
  const cases = [
    [
      [keep({ content: "SECRET" }), look],
      async ({ call }) => ({ text: `No ${call.arguments.content}.`, failed: true }),
    ],
    [[keep({ SECRET: [4471], content: { deep: "SECRET" } })], misfit],
    [[look, keep({ content: "SECRET" })], async () => ({ text: "Held.", ends: true })],
    [[look, keep({ content: "SECRET" })], async () => ({ text: "Steered.", skipped: true })],
  ];
  for (const [toolCalls, callTool] of cases) {
    replies({ toolCalls, reasoning: "SECRET thought" }, { text: "Done.", reasoning: "SECRET afterthought" });
    await turn("alice", { callTool });
    replies();
    await turn("bob");
  }
  await turn("alice");

  expect(JSON.stringify(seen.bob)).not.toMatch(/SECRET|4471/);
  expect(JSON.stringify(seen.bob.at(-1))).toContain("No in plain sight.");
  expect(JSON.stringify(seen.alice.at(-1))).toMatch(/No SECRET.*4471/);
  for (const own of Object.values(seen)) {
    for (const [index, earlier] of own.slice(0, -1).entries()) {
      expect(own[index + 1].slice(0, earlier.length)).toEqual(earlier);
    }
  }
});

test("a private call is hidden when a crash left it without a result", async (context) => {
  const { say, replies, stored, last } = await converse(context);
  replies({ toolCalls: [keep({ content: "SECRET" })] });
  await say("Hello", { reader: "alice", tools, isPrivate });
  stored.splice(stored.findIndex((entry) => entry.includes('"toolResult"')));
  await say("Hello", { reader: "bob", tools, isPrivate });
  expect(last()).toMatch(/^(?!.*SECRET).*Outcome unknown/);
});

test.for([
  ["with its reader", /"privateCalls":\[\]/, true],
  ["with no reader", /"reader":"alice","privateCalls":\[\]/, false],
] as const)(
  "a private tool's call that an earlier release stored %s is hidden",
  async ([, marks, isKnown], context) => {
    const { say, replies, stored, requests } = await converse(context);
    replies({ toolCalls: [{ name: "memory_search", args: { content: "SECRET" } }, look] });
    await say("Hello", { reader: "alice", tools });
    stored.splice(0, Infinity, ...stored.map((entry) => entry.replace(marks, '"old":true')));
    await say("Hello", { reader: "bob", tools });
    await say("Hello", { reader: "alice", tools });
    const [his, hers] = requests.slice(-2).map(shown);
    expect(his).toMatch(/^(?!.*SECRET).*in plain sight/);
    expect(hers.includes("SECRET")).toBe(isKnown);
  },
);
