import * as fc from "fast-check";
import { expect, test } from "vitest";
import { excerpt, queryTermsOf, search, termsOf } from "../../../src/lib/text/search.ts";

const notes = [
  "Mooring at Café Ouessant",
  "Lives on Große Straße",
  "我喜欢在北京吃烤鸭",
  "東京でラーメンを食べた",
  "The constructor of the boat is O'Brien",
  "Boat insurance and mooring fees are due in May",
  "We decided that Søren paid the companies",
].map((text, id) => ({ id, text }));

test.each([
  ['what\'s "cafe" (ouessant)? AND NOT *', 0],
  ["CAFE\u0301", 0],
  ["strasse", 1],
  ["烤鸭", 2],
  ["北京", 2],
  ["ラーメン", 3],
  ["ﾗｰﾒﾝ", 3],
  ["constructor", 4],
  ["o’brien", 4],
  ["insur", 5],
  ["what is deciding?", 6],
  ["soren", 6],
  ["pays", 6],
  ["company", 6],
  ["mooring fees unicorn", 5],
])("ranks the right note first for %s", (query, id) => {
  expect(search(notes, query)[0]?.id).toBe(id);
});

test.each(["", "?!", "unicorn", "__proto__", "the unicorn", "南京"])("finds nothing for %j", (query) => {
  expect(search(notes, query)).toEqual([]);
});

test("any text with a word in it finds itself", async () => {
  await fc.assert(
    fc.property(fc.oneof(fc.string(), fc.string({ unit: "binary" }), fc.string({ unit: "grapheme" })), (text) => {
      const found = search([...notes, { id: 99, text }], text);
      expect(found.some(({ id }) => id === 99)).toBe(termsOf(text).length > 0);
    }),
    { seed: 1, numRuns: 300 },
  );
});

test("an excerpt holds the match, wherever in a long text it is", async () => {
  await fc.assert(
    fc.property(fc.nat(300), fc.nat(300), (before, after) => {
      const shown = excerpt(`${"sea ".repeat(before)}Ushant${" sky".repeat(after)}`, queryTermsOf("ushant"), 200);
      expect(shown).toContain("Ushant");
      expect(shown.length).toBeLessThanOrEqual(202);
    }),
    { seed: 1 },
  );
});
