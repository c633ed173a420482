import * as fc from "fast-check";
import { expect, test } from "vitest";
import { namedIn, pickSpeakers } from "../../../src/features/groups/speakers.ts";

const MEMBERS = [
  { name: "editor", displayName: "Editor" },
  { name: "editor-2", displayName: "Editor Two" },
  { name: "scout", displayName: "偵察" },
];

test.for<[string, string[]]>([
  ["@scout, then @EDITOR, then @scout again", ["scout", "editor"]],
  ["Over to **@Editor Two**.", ["editor-2"]],
  ["@editor-2?", ["editor-2"]],
  ["@editor's view", ["editor"]],
  ["請問@偵察你好", ["scout"]],
  ["@editorial @editor-3 @editor_x", []],
  ["mail me@editor.org or see https://example.org/@scout", []],
  ["`@editor` and\n```\n@scout\n```", []],
])("%j names %j", ([text, named]) => {
  expect(namedIn(text, MEMBERS)).toEqual(named);
});

test("whoever is named is found, once and in order", async () => {
  const mention = fc.tuple(fc.constantFrom(...MEMBERS), fc.constantFrom("name" as const, "displayName" as const));
  const property = fc.property(fc.array(mention), (mentions) => {
    const text = mentions.map(([member, spelling]) => `@${member[spelling]}`).join(", ");
    expect(namedIn(text, MEMBERS)).toEqual([...new Set(mentions.map(([{ name }]) => name))]);
  });
  await fc.assert(property, { seed: 4 });
});

const GROUP = { members: ["a", "b", "c"], host: "b" };

test("those who are named answer alone, whatever the scores", () => {
  expect(pickSpeakers(GROUP, ["c"], { a: 1 }).speakers).toEqual(["c"]);
});

test("the host answers when there are no scores, or only a stranger's", () => {
  expect(pickSpeakers(GROUP, [], undefined).speakers).toEqual(["b"]);
  expect(pickSpeakers(GROUP, [], { stranger: 1 }).speakers).toEqual(["b"]);
});

test("exactly the members at 0.5 or above answer, the most relevant last", async () => {
  const score = fc.nat(10).map((tenths) => tenths / 10);
  const property = fc.property(fc.record({ a: score, b: score, c: score }), (scores: Record<string, number>) => {
    const fitting = GROUP.members.filter((member) => scores[member] >= 0.5);
    const { speakers } = pickSpeakers(GROUP, [], scores);
    expect(speakers.toSorted()).toEqual(fitting.length > 0 ? fitting : ["b"]);
    const inOrder = speakers.map((member) => scores[member]);
    expect(inOrder).toEqual(inOrder.toSorted((a, b) => a - b));
  });
  await fc.assert(property, { seed: 4 });
});
