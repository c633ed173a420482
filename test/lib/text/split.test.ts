import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { splitMessage } from "../../../src/lib/text/split.ts";

const seeded = { seed: 20270101, numRuns: 300 };
const FAMILY = "👨‍👩‍👧‍👦";
const limits = fc.integer({ min: 20, max: 120 });
const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 200, size: "max" });
// No word here can pass for a fence's language, which a reopened block rightly repeats.
const PIECES = ["слово", "Да. ", " ", "\t", "\n", "\r\n", "\n\n", "    ", "文。", "😀", "`", "~~~", "я".repeat(30)];
const messy = textOf(...PIECES, "```", "\n```\n", "\n```ts\n", "\n````md\n");
const withoutLayout = (text) => text.replace(/ts|md|[`\s\u200b]/g, "");

describe("splitMessage", () => {
  it("leaves a text that fits as it is", () => {
    const text = "Run it:\n```sh\nnpm start\n```";
    expect(splitMessage(text, text.length)).toEqual([text]);
  });

  it("gives no parts for blank text", () => {
    expect(splitMessage("", 2000)).toEqual([]);
    expect(splitMessage(" \n\t\n", 2000)).toEqual([]);
  });

  it.each([
    ["paragraph", "One two three four\n\nfive\nsix. Seven eight", "One two three four"],
    ["line", "One two three four\nfive. Six seven eight", "One two three four"],
    ["sentence", "One two three four. Five six seven eight", "One two three four."],
    ["Chinese sentence", `${"字".repeat(20)}。${"字".repeat(20)}`, `${"字".repeat(20)}。`],
    ["word", "One two three four five six seven eight", "One two three four five six"],
  ])("ends a part at a %s when it has no better break", (_kind, text, first) => {
    expect(splitMessage(text, 30)[0]).toBe(first);
  });

  it("passes over a break that would leave a part nearly empty", () => {
    expect(splitMessage("Hi\n\none two three four five six seven", 30)[0]).toBe("Hi\n\none two three four five");
  });

  it.each(["```", "````"])("closes a %s block and reopens it with its language and indentation", (fence) => {
    expect(splitMessage(`${fence}py\nif ready:\n    first()\n    second()\n    third()\n${fence}`, 40)).toEqual([
      `${fence}py\nif ready:\n    first()\n${fence}`,
      `${fence}py\n    second()\n    third()\n${fence}`,
    ]);
  });

  it("closes the block that a draft ends in", () => {
    expect(splitMessage("```js\nconst a =", 2000)).toEqual(["```js\nconst a =\n```"]);
  });

  it("moves a block that has barely begun to the next part", () => {
    expect(splitMessage("Here is the code you wanted:\n```js\na()\nb()\nc()\nd()\n```", 48)).toEqual([
      "Here is the code you wanted:",
      "```js\na()\nb()\nc()\nd()\n```",
    ]);
  });

  it("does not reopen a block only to close it", () => {
    expect(splitMessage("```\none two three four\n\n\n\n\n\n\n```\nDone", 30)).toEqual([
      "```\none two three four\n```",
      "Done",
    ]);
  });

  it("takes tildes for text, as Discord does", () => {
    expect(splitMessage("~~~\none two three\nfour five six", 20)).toEqual(["~~~\none two three", "four five six"]);
  });

  it("keeps a list item with its children, or else guards their indentation", () => {
    expect(splitMessage("- one two three four\n- five\n  - six seven", 30)[1]).toBe("- five\n  - six seven");
    expect(splitMessage("- one two three four\n  - five six seven", 30)[1]).toBe("\u200b  - five six seven");
  });

  it("cuts a grapheme that is longer than a message between its code points", () => {
    const text = `e${"\u{1d165}".repeat(50)}`;
    const parts = splitMessage(text, 20);
    expect(parts.join("")).toBe(text);
    expect(parts.filter((part) => part.length > 20 || !part.isWellFormed())).toEqual([]);
  });

  it.each([0, 19, 20.5, Number.NaN])("refuses a limit of %s", (limit) => {
    expect(() => splitMessage("text", limit)).toThrow("at least 20");
  });
});

describe("splitMessage, for any text", () => {
  it("gives parts that fit, are not blank, have balanced fences and survive trimming", async () => {
    const property = fc.property(messy, limits, (text, limit) => {
      for (const part of splitMessage(text, limit)) {
        expect(part.length).toBeLessThanOrEqual(limit);
        expect(part).toMatch(/[^\s\u200b]/);
        expect(part).toBe(part.trim());
        expect((part.match(/`{3,}/g) ?? []).length % 2).toBe(0);
      }
    });
    await fc.assert(property, seeded);
  });

  it("loses and repeats nothing", async () => {
    const property = fc.property(messy, limits, (text, limit) => {
      expect(withoutLayout(splitMessage(text, limit).join(""))).toBe(withoutLayout(text));
    });
    await fc.assert(property, seeded);
  });

  it("keeps code inside blocks and prose outside them", async () => {
    const documents = textOf(
      "prose ",
      "prose\n\n",
      "\n```ts\nCODE\n```\n",
      `\n\`\`\`\n${"  CODE\n".repeat(9)}\`\`\`\n`,
    );
    const property = fc.property(documents, limits, (text, limit) => {
      for (const part of splitMessage(text, limit)) {
        for (const [index, stretch] of part.split("```").entries()) {
          expect(stretch).toMatch(index % 2 === 0 ? /^[prose\s]*$/ : /^(ts)?\s+[CODE][CODE\s]*$/);
        }
      }
    });
    await fc.assert(property, { ...seeded, numRuns: 100 });
  });

  it("tears no grapheme", async () => {
    const graphemes = (text) => Array.from(new Intl.Segmenter().segment(text), ({ segment }) => segment);
    const property = fc.property(textOf(FAMILY, "🇯🇵", "e\u0301", "👍🏽", "字", "。"), limits, (text, limit) => {
      expect(splitMessage(text, limit).flatMap(graphemes)).toEqual(graphemes(text));
    });
    await fc.assert(property, seeded);
  });

  it("leaves earlier parts alone as the text grows", async () => {
    const property = fc.property(messy, messy, limits, (draft, more, limit) => {
      // The last cut can still move when the draft stops within a few characters of that part's limit.
      const settled = splitMessage(draft, limit).slice(0, -2);
      expect(splitMessage(draft + more, limit).slice(0, settled.length)).toEqual(settled);
    });
    await fc.assert(property, { ...seeded, numRuns: 200 });
  });
});
