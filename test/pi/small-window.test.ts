import { expect, test } from "vitest";
import { abridge } from "../../src/lib/text/words.ts";
import type { ModelScript } from "../../src/testing/index.ts";
import { converse, failing, shown, tool } from "./conversation.ts";

const SMALL = { entry: { contextWindow: 8192 } };
const tokensOf = ({ body }) => Math.ceil(JSON.stringify(body).length / 4);
const named = (tokens: number) => `request (${tokens} tokens) exceeds the available context size (8192 tokens)`;

/** A server with an 8,192-token window. A request without tools is for a summary. */
function server(agent: ModelScript, complaint: (tokens: number) => string = named): ModelScript {
  return async (request) => {
    const input = tokensOf(request);
    if (input >= 8192) return failing(400, complaint(input));
    const reply = request.tools.length > 0 ? await agent(request) : "A summary.";
    return { usage: { input, output: 100 }, ...(typeof reply === "string" ? { text: reply } : reply) };
  };
}

test("a hundred turns never overflow, always leave room to answer, and only grow between summaries", async (context) => {
  const { say, play, requests } = await converse(context, SMALL);
  play(server(() => "steady on ".repeat(60)));
  for (let turn = 0; turn < 100; turn++) expect(await say(`Question ${turn}`)).toMatchObject({ kind: "answered" });
  const turns = requests.filter(({ tools }) => tools.length > 0);
  expect(turns).toHaveLength(100);
  expect(Math.min(...turns.map(({ body }) => body.max_completion_tokens))).toBeGreaterThan(1500);
  expect(
    Math.max(...turns.map((request) => tokensOf(request) + request.body.max_completion_tokens)),
  ).toBeLessThanOrEqual(8192);
  const restarts = turns
    .slice(1)
    .filter((request, index) => !shown(request).startsWith(shown(turns[index]).slice(0, -1)));
  expect(restarts).toHaveLength(requests.length - 100);
  expect(restarts.length).toBeLessThan(8);
});

test.for([
  ["names its window", named],
  ["does not name it", () => "Context size has been exceeded."],
])("an entry that claims too much works on a server that %s", async ([, complaint], context) => {
  const { say, play } = await converse(context);
  play(server(() => "Done.", complaint));
  for (let page = 0; page < 20; page++) expect(await say("sand ".repeat(720))).toMatchObject({ said: "Done." });
});

test("results share the window, and say that they were cut", async (context) => {
  const { say, play, requests } = await converse(context, SMALL);
  const calls = [{ toolCalls: Array.from({ length: 5 }, () => ({ name: "look" })) }];
  play(server(() => calls.shift() ?? "Done."));
  const callTool = async ({ room }) => ({ text: abridge("fair wind ".repeat(3000), room) });
  expect(await say("Look", { callTool })).toMatchObject({ said: "Done." });
  expect(requests).toHaveLength(2);
  expect(requests[1].toolResult).toContain("the whole has 30000 characters");
});

test("a call's arguments that outgrew the window are cut from the history, after the call has had them whole", async (context) => {
  const { say, play, last } = await converse(context, SMALL);
  const content = "sand ".repeat(30_000);
  const calls = [{ toolCalls: [{ name: "look", args: { content } }] }];
  play(server(() => calls.shift() ?? "Done."));
  expect(await say("Write it down")).toMatchObject({ said: "Done.", calls: [{ args: { content } }] });
  expect(last()).toContain("Write it down");
  expect(await say("Hello")).toMatchObject({ said: "Done." });
});

test("a message longer than the window is read at both ends, and its writer is told", async (context) => {
  const { say, play, last } = await converse(context, SMALL);
  play(server(() => "Done."));
  const { said, repairs } = await say(`START ${"十".repeat(40_000)} END`);
  expect([said, repairs[0]]).toEqual(["Done.", "long message"]);
  expect(last()).toMatch(/START.*Cut here.*END/);
  expect(last().length).toBeLessThan(6600);
});

test("an answer to a prompt that the server cut without a word is not used", async (context) => {
  const { say, replies } = await converse(context, SMALL);
  await say("First ".repeat(500));
  replies({ text: "From half a prompt.", usage: { input: 8191, output: 5 } }, "A summary.", "From all of it.");
  expect(await say("Second")).toMatchObject({ said: "From all of it." });
});

test.for([503, 404])("a %i during a summary loses nothing", async (status, context) => {
  const { say, play, requests } = await converse(context, {
    pi: { compaction: { reserveTokens: 199_000, keepRecentTokens: 10 } },
  });
  play(({ tools }) => (tools.length > 0 ? "Done." : failing(status, "No")));
  await say(`Petrel ${"sand ".repeat(2000)}`);
  expect(await say("Hello")).toMatchObject({ said: "Done." });
  expect(shown(requests.findLast(({ tools }) => tools.length > 0))).toContain(`Petrel ${"sand ".repeat(2000)}`);
});

test.for([
  ["a small window", 8192, 3],
  ["a long list", 200_000, 140],
])(
  "with %s, other tools are found by search, and run if they are called by name",
  async ([, contextWindow, more], context) => {
    const { say, replies, requests } = await converse(context, { entry: { contextWindow } });
    const others = Array.from({ length: more }, (_, index) => tool(`other_${index}`));
    const tools = [tool("look", { everyday: true }), tool("agent_create"), ...others];
    replies(
      { toolCalls: [{ name: "other_2" }] },
      { toolCalls: [{ name: "tool_search", args: { query: "creating agents" } }] },
    );
    expect(await say("Hello", { tools })).toMatchObject({ calls: [{ name: "other_2" }] });
    await say("Again", { tools });
    const declared = ["look", "tool_search"];
    const found = [...declared, "agent_create"];
    expect(requests.map((request) => request.tools)).toEqual([declared, declared, found, found]);
  },
);
