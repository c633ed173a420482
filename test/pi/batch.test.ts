import { expect, test } from "vitest";
import { requestAt } from "../../src/pi/batch.ts";

const schema = { type: "object", properties: { id: { type: "number" } }, required: ["id"] };
const tools = [{ name: "forget", description: "Forgets", schema }];
const call = (args, more = {}) => ({ type: "toolCall", id: "same", name: "forget", arguments: args, ...more });

test("a number written as text is mended, and calls that share an id get keys of their own", () => {
  const batch = { answer: "a1", calls: [call({ id: "5" }), call({ id: 6 })] };
  expect([0, 1].map((index) => requestAt(batch, index, tools))).toEqual([
    { key: "a1.0", name: "forget", args: { id: 5 }, later: [{ name: "forget", args: { id: 6 } }] },
    { key: "a1.1", name: "forget", args: { id: 6 }, later: [] },
  ]);
});

test("arguments that were cut short do not run, and cannot join an earlier call's card", () => {
  const batch = {
    answer: "a1",
    calls: [call({ id: 1 }), call({ id: 2 }, { argumentsError: "cut short" }), call({ id: 3 })],
  };
  expect(requestAt(batch, 0, tools).later).toEqual([]);
  expect(requestAt(batch, 1, tools).misfit).toContain("cut short");
});
