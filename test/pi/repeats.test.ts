import { expect, test } from "vitest";
import { Transcript } from "../../src/pi/transcript.ts";
import { converse, tool } from "./conversation.ts";

const schema = { type: "object", properties: { index: { type: "number" } } };
const tools = ["run", "edit", "look", "wait"].map((name) => tool(name, { schema, readOnly: name === "look" }));
const calls = (...names: string[]) => ({ toolCalls: names.map((name) => ({ name })) });
const cycle = (count: number, ...steps: ((index: number) => object)[]) =>
  Array.from({ length: count }, (_, index) => steps.map((step) => step(index))).flat();
const same = (name: string) => () => calls(name);
const varied = (name: string) => (index: number) => ({ toolCalls: [{ name, args: { index } }] });
const callTool = async ({ call }) => ({ text: "Failed.", waiting: call.name === "wait" });

test.for([
  ["one call", cycle(9, same("run")), 3, 6],
  ["two calls in turn", cycle(9, same("run"), same("edit")), 5, 11],
  ["a call between looks that change nothing", cycle(9, same("run"), varied("look")), 5, 11],
])(
  "repeating %s is warned of at the third time, and ends the turn at the sixth",
  async ([, steps, warned, ended], context) => {
    const { say, replies, requests } = await converse(context);
    replies(...steps);
    expect(await say("Go", { tools, callTool, maxRounds: 40 })).toMatchObject({ kind: "stuck", tool: "run" });
    expect(requests.findIndex(({ toolResult }) => toolResult?.includes("same call 3 times"))).toBe(warned);
    expect(requests).toHaveLength(ended);
  },
);

test.for([
  ["the tests fail alike after each new edit", cycle(8, varied("edit"), same("run"))],
  ["it waits for a job", cycle(8, same("wait"))],
  ["it looks again after each wait", cycle(8, same("wait"), same("look"))],
])("an agent is left alone when %s", async ([, steps], context) => {
  const { say, replies, last } = await converse(context);
  replies(...steps);
  expect(await say("Go", { tools, callTool, maxRounds: 40 })).toMatchObject({ kind: "answered" });
  expect(last()).not.toContain("same call");
});

test("a call whose private result changes is no repeat", async (context) => {
  const { say, replies, last } = await converse(context);
  replies(...cycle(7, same("look")));
  let count = 0;
  await say("Go", { tools, callTool: async () => ({ text: "Private.", private: `Count ${count++}` }) });
  expect(last()).toContain("Count 6");
  expect(last()).not.toContain("same call");
});

test("a turn does not end for repeats in one batch, whose warning has not been read, nor for an earlier turn's", async (context) => {
  const { say, replies } = await converse(context);
  replies(calls(...Array(7).fill("run")), "Done.", calls("run"));
  expect(await say("Go", { tools, callTool })).toMatchObject({ kind: "answered" });
  expect(await say("Again", { tools, callTool })).toMatchObject({ kind: "answered" });
});

test("the count survives a restart", async (context) => {
  const { say, play, requests } = await converse(context);
  play(same("run"));
  const before = new Transcript("conversation");
  const steer = async () => {
    if (requests.length === 4) throw new Error("Killed.");
  };
  await expect(say("Go", { tools, callTool, steer, transcript: before })).rejects.toThrow("Killed.");
  const transcript = new Transcript(
    "conversation",
    [],
    before.unsaved().map(({ json }) => json),
  );
  expect(await say("Go", { tools, callTool, transcript })).toMatchObject({ kind: "stuck" });
  expect(requests).toHaveLength(6);
});

test.for([
  [true, 20],
  [false, 6],
])("with a long result and readOnly %s, the turn ends at repeat %i", async ([readOnly, times], context) => {
  const { say, play } = await converse(context);
  play(same("look"));
  const long = { tools: [tool("look", { readOnly })], callTool: async () => ({ text: "calm ".repeat(4100) }) };
  expect(await say("Go", { ...long, maxRounds: 40 })).toMatchObject({ kind: "stuck", times });
});
