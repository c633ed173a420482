import * as fc from "fast-check";
import { expect, test } from "vitest";
import { carriedOver } from "../../src/pi/carried.ts";
import { Transcript } from "../../src/pi/transcript.ts";
import { tokensIn } from "../../src/pi/window.ts";
import { converse, shown, tool } from "./conversation.ts";

const REQUEST = "Add up every day into PETREL.csv, and leave out Sundays";
const look = (day: number) => ({ toolCalls: [{ name: "look", args: { day } }] });
const tools = [tool("look", { everyday: true, schema: { type: "object", properties: { day: { type: "number" } } } })];
const times = (text: string, part: string) => text.split(part).length - 1;
const callTool = async ({ call }) => ({
  text: "calm sea ".repeat(500),
  reminder: call.arguments.day === 0 ? "The skill sums was loaded." : undefined,
});

async function longWork(context, ending: object | string = "Done.") {
  const conversation = await converse(context, { entry: { contextWindow: 8192 } });
  const steps = [...Array.from({ length: 24 }, (_, day) => look(day)), ending];
  conversation.play(({ tools }) => (tools.length > 0 ? (steps.shift() ?? "Done.") : "A weak summary."));
  const asked = () => conversation.requests.filter(({ tools }) => tools.length > 0).map(shown);
  return { ...conversation, asked, summaries: () => conversation.requests.length - asked().length };
}

test("through many compactions, each request holds the message, its steering and the reminder, once each", async (context) => {
  const { say, asked, summaries } = await longWork(context);
  const steer = async (_, add) => (asked().length === 2 ? add({ text: "Use semicolons", images: [] }) : undefined);
  await say(REQUEST, { tools, callTool, steer, maxRounds: 40 });
  expect(summaries()).toBeGreaterThan(2);
  for (const request of asked().slice(2))
    expect([times(request, REQUEST), times(request, "Use semicolons")]).toEqual([1, 1]);
  expect(times(asked().at(-1), "The skill sums was loaded.")).toBe(1);
});

test("a long request stays whole in a small window, without a compaction in every round", async (context) => {
  const { say, asked, summaries } = await longWork(context);
  const request = "mind the tide ".repeat(500);
  await say(request, { tools, callTool, maxRounds: 40 });
  expect(asked().at(-1)).toContain(request);
  expect(summaries()).toBeLessThan(13);
});

test("a request that the provider refuses is taken out of the summary too", async (context) => {
  const { say, last } = await longWork(context, { finish: "content_filter" });
  expect(await say(REQUEST, { tools, callTool, maxRounds: 40 })).toMatchObject({ cause: "refusal" });
  await say("Hello");
  expect(last()).toContain("A weak summary.");
  expect(last()).not.toContain("PETREL");
});

function visibleOf(messages: object[]) {
  const transcript = new Transcript("conversation");
  for (const message of messages) transcript.manager.appendMessage({ role: "user", timestamp: 0, ...message });
  return transcript.visible();
}

test("the answer to a card keeps the request that led to it, and a new message replaces it", () => {
  const visible = visibleOf([
    { content: "Old" },
    { content: REQUEST },
    { content: "Yes", continues: true },
    { content: "New" },
  ]);
  expect(carriedOver(visible.slice(0, 3), 2, 1000).request).toEqual([REQUEST]);
  expect(carriedOver(visible, 3, 1000).request).toEqual([]);
});

test("what is carried never passes its room, and is whole where it fits", async () => {
  await fc.assert(
    fc.property(fc.array(fc.integer({ min: 1, max: 400 }), { maxLength: 8 }), fc.nat(2000), (sizes, room) => {
      const texts = sizes.map((size) => "sea ".repeat(size));
      const { request } = carriedOver(
        visibleOf(texts.map((content) => ({ content, steers: true }))),
        texts.length,
        room,
      );
      if (tokensIn(texts.join("")) <= room) expect(request).toEqual(texts);
      expect(request.join("").length / 4).toBeLessThanOrEqual(room);
    }),
    { seed: 23 },
  );
});
