import * as fc from "fast-check";
import { expect, test } from "vitest";
import { converse, shown, tool } from "./conversation.ts";

const SONNET = "anthropic/claude-sonnet-5-5";
const HAIKU = "anthropic/claude-haiku-4-5";
const LONG = "the wind was fair ".repeat(1000);

const promptWith = (team: string) => [
  { name: "agent", text: "Help." },
  { name: "team", text: team },
];

/** A request's blocks in the order that a provider caches them, without the marks. */
function blocksOf({ tools, system, messages, input }): string[] {
  const parts = (content) => (typeof content === "string" ? [{ type: "text", text: content }] : content);
  const items = input ?? messages.flatMap(({ content, ...rest }) => [rest, ...parts(content)]);
  return [tools, system, ...items].map((block) =>
    JSON.stringify(block ?? null, (key, value) => (key === "cache_control" ? undefined : value)),
  );
}

function expectGrowth(bodies) {
  for (const [index, body] of bodies.slice(1).entries()) {
    const before = blocksOf(bodies[index]);
    expect(blocksOf(body).slice(0, before.length)).toEqual(before);
  }
}

test.for([SONNET, HAIKU, "openai/gpt-6-sol", "openai/gpt-5.1"])(
  "on %s one speaker's requests only grow, with memories, private results and a new teammate",
  async (model, context) => {
    const { say, hosted } = await converse(context, { model });
    hosted.script = () => ({
      thought: "Hmm.",
      ...(hosted.bodies.length % 2 ? { call: { name: "look", args: {} } } : { text: "Done." }),
    });
    const callTool = async () => ({ text: "Private.", private: "Moors at Ouessant" });
    const turn = (text: string, team: string, memory: string) =>
      say(text, { prompt: promptWith(team), privateTexts: async () => [memory], callTool });
    await turn(LONG, "Nobody.", "Keeps bees");
    await turn("Two", "Nobody.", "Keeps bees");
    await turn("Three", "Scout looks ahead.", "Keeps bees");
    await turn("Four", "Scout looks ahead.", "Keeps bees and goats");
    expectGrowth(hosted.bodies);
    expect(shown(hosted.bodies.at(-1)).match(/Keeps bees|Scout looks/g)).toEqual([
      "Keeps bees",
      "Scout looks",
      "Keeps bees",
    ]);
  },
);

test("whoever speaks in whatever order, each sees only their own private text and thinking, and their view only grows", async (context) => {
  const orders = await fc.sample(fc.array(fc.constantFrom("olivia", "alice", "bob"), { minLength: 6, maxLength: 8 }), {
    seed: 4,
    numRuns: 5,
  });
  for (const order of orders) {
    const { say, hosted } = await converse(context, { model: SONNET });
    const bodiesOf = { olivia: [], alice: [], bob: [] };
    for (const reader of order) {
      // Bob has no private text.
      const secret = reader === "bob" ? "" : `SECRET-${reader}`;
      hosted.script = (body) => {
        bodiesOf[reader].push(body);
        expect([...new Set(shown(body).match(/SECRET-\w+/g))]).toEqual(secret ? [secret] : []);
        return {
          thought: `About ${secret}`,
          ...(bodiesOf[reader].length % 2 ? { call: { name: "look", args: {} } } : { text: "Done." }),
        };
      };
      const callTool = async () => ({ text: "Seen.", private: secret });
      expect(
        await say("Hello", { reader, callTool, privateTexts: async () => (secret ? [secret] : []) }),
      ).toMatchObject({ said: "Done." });
    }
    for (const bodies of Object.values(bodiesOf)) expectGrowth(bodies);
  }
});

test("a private section of the prompt does not stay for the next speaker", async (context) => {
  const { say, hosted } = await converse(context, { model: SONNET });
  const about = (text: string) => [...promptWith("Nobody."), { name: "plugin", text, private: true }];
  hosted.script = () => ({ thought: "Olivia owes money", text: "Done." });
  await say("One", { prompt: about("Olivia owes 5") });
  await say("Two", { prompt: about("Olivia owes 6") });
  await say("Three", { reader: "alice", prompt: about("Alice owes 1") });
  expect(JSON.stringify(hosted.bodies[2]).match(/(Olivia|Alice) owes/g)).toEqual(["Alice owes"]);
});

test("a summary is made without private text, which comes back after it", async (context) => {
  const { say, requests, play } = await converse(context, {
    pi: { compaction: { reserveTokens: 197_000, keepRecentTokens: 10 } },
  });
  const calls = [{ toolCalls: [{ name: "look" }] }];
  play(({ tools }) => (tools.length > 0 ? (calls.shift() ?? "Done.") : "A summary."));
  const callTool = async () => ({ text: "Private.", private: "SECRET result" });
  await say(LONG, { callTool, privateTexts: async () => ["SECRET memory"] });
  expect(requests.map((request) => [request.tools.length, shown(request).includes("SECRET memory")])).toEqual([
    [1, true],
    [0, false],
    [1, true],
  ]);
  expect(shown(requests[1])).not.toContain("SECRET");
});

test("a large cache miss is put down to its cause", async (context) => {
  const { say, hosted } = await converse(context, { model: HAIKU });
  const reading = (cached: number) => () => ({ text: "Done.", usage: { input: 50_000 - cached, cached, output: 1 } });
  hosted.script = reading(49_000);
  await say("One", { privateTexts: async () => ["Keeps bees"] });
  expect((await say("Two")).misses).toEqual([]);
  hosted.script = reading(1000);
  expect((await say("Three", { effort: "high" })).misses).toEqual([
    "49,000 tokens were not read from the cache: the level changed",
  ]);
  expect((await say("Four", { effort: "high", reader: "alice" })).misses[0]).toContain("another person");
  expect((await say("Five", { reader: "alice", tools: [tool("other")] })).misses[0]).toContain("the tools changed");
  expect((await say("Six", { model: SONNET })).misses[0]).toContain("the model changed");
});

test("long retention is asked for where it exists, and not of a server that may refuse the field", async (context) => {
  const { say, hosted, requests } = await converse(context);
  await say("Local");
  for (const model of [SONNET, "openai/gpt-5.1"]) await say("Hosted", { model });
  expect(requests[0].body).not.toHaveProperty("prompt_cache_retention");
  expect(hosted.bodies[0].system[0].cache_control.ttl).toBe("1h");
  expect(hosted.bodies[1].prompt_cache_retention).toBe("24h");

  const unsupported = { error: { status: 400, message: "prompt_cache_retention is not supported on this model" } };
  hosted.script = (body) => (body.prompt_cache_retention ? unsupported : { text: "Done." });
  expect(await say("Again", { model: "openai/gpt-5.1" })).toMatchObject({ said: "Done." });
});

test("after many blocks of other speakers, a second mark shows Anthropic where the reader's last request ended", async (context) => {
  const { say, hosted } = await converse(context, { model: SONNET });
  await say("MINE", { privateTexts: async () => ["Keeps bees"] });
  for (let turn = 0; turn < 10; turn++) await say("Hers", { reader: "alice" });
  await say("AGAIN");
  const marked = hosted.bodies
    .at(-1)
    .messages.flatMap(({ content }) => content)
    .filter((block) => block.cache_control);
  expect(marked.map(({ text }) => text)).toEqual(["Keeps bees", "AGAIN"]);
});
