import * as fc from "fast-check";
import { expect, test } from "vitest";
import { columns, count, cut, cutMiddle, fits, matching, nearest, small } from "../../../src/lib/text/words.ts";

test.for([cut, cutMiddle])("%o keeps to its limit, and neither tears nor invents a character", async (shorten) => {
  const texts = fc.string({ unit: fc.constantFrom("a", " ", "é", "🧭", "𝒳"), maxLength: 40 });
  await fc.assert(
    fc.property(texts, fc.integer({ min: 1, max: 30 }), (text, limit) => {
      const short = shorten(text, limit);
      const [start, end = ""] = short.split("…");
      expect(short.length).toBeLessThanOrEqual(limit);
      expect(short.isWellFormed() && text.startsWith(start) && text.endsWith(end)).toBe(true);
      expect(short === text).toBe(text.length <= limit);
    }),
    { seed: 5, numRuns: 500 },
  );
});

test("names that contain the word come first, then the most alike", () => {
  expect(nearest("Sonet", ["opus", "sonnet", "x/claude-sonet-9"])).toEqual(["x/claude-sonet-9", "sonnet", "opus"]);
});

test("a pattern is a whole name or a prefix with a star", () => {
  expect(["web_read", "web_*", "*", "web", "*read"].map((it) => fits("web_read", it))).toEqual([
    true,
    true,
    true,
    false,
    false,
  ]);
});

test("completion needs every typed word, in any order", () => {
  expect(matching("SOL gpt", ["openai/gpt-6-sol", "openai/gpt-6-luna"])).toEqual(["openai/gpt-6-sol"]);
});

test("counts, small text and columns read well", () => {
  expect([count(1, "tool"), count(1200, "tool")]).toEqual(["1 tool", "1,200 tools"]);
  expect(small("one\n\n two")).toBe("-# one\n-# two");
  expect(
    columns(
      [
        ["a", "100"],
        ["long", "5"],
      ],
      [1],
    ),
  ).toBe("a     100\nlong    5");
});
