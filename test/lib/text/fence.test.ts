import * as fc from "fast-check";
import { describe, expect, it } from "vitest";
import { fenced, plain } from "../../../src/lib/text/fence.ts";

const seeded = { seed: 20270101, numRuns: 500 };
const markup = fc.string({ unit: fc.constantFrom(..."`*_~|\\[]()<>#-@ \na1.", "```", "@here", "<@1>"), maxLength: 30 });

describe("fenced", () => {
  it("wraps text in a block", () => {
    expect(fenced("echo `date`")).toBe("```\necho `date`\n```");
  });

  it("gives blank text a block that Discord still shows", () => {
    expect(fenced("")).toBe("```\n\u200b\n```");
  });

  it("holds any text between exactly two fences, adding nothing visible", async () => {
    const property = fc.property(markup, (text) => {
      fc.pre(text.trim() !== "");
      const [before, body, ...after] = fenced(text).split("```");
      expect([before, body.replaceAll("\u200b", ""), after]).toEqual(["", `\n${text}\n`, [""]]);
    });
    await fc.assert(property, seeded);
  });
});

describe("plain", () => {
  it.each(["agent_update", "old.txt", "rig/main", "gpt-6.1", "#general", "~/notes", "a@b.org", "a | b < c [1]", "-5"])(
    "leaves %s as it is",
    (text) => expect(plain(text)).toBe(text),
  );

  it.each([
    ["**bold** `code`", "\\*\\*bold\\*\\* \\`code\\`"],
    ["_a_ __b__", "\\_a\\_ \\_\\_b\\_\\_"],
    ["~~a~~ ||b||", "\\~\\~a\\~\\~ \\|\\|b\\|\\|"],
    ["[safe](https://example.com)", "[safe]\\(https://example.com)"],
    ["# Title", "\\# Title"],
    ["-# small", "\\-# small"],
    ["\n> quote", "\\> quote"],
    ["1. item", "1\\. item"],
    ["one\r\n# two\u2028three\u202efour", "one # two three four"],
    ["@everyone <@1> <@&2> <#3> <t:4>", "@\u200beveryone <\u200b@1> <\u200b@&2> <\u200b#3> <\u200bt:4>"],
  ])("makes %j inert", (text, expected) => {
    expect(plain(text)).toBe(expected);
  });

  it("leaves no markup, mention or line break in any text", async () => {
    const property = fc.property(markup, (text) => {
      const unescaped = plain(text).replace(/\\./g, "!");
      expect(unescaped).not.toMatch(/[\n*`\\]|~~|\|\||_\b|\]\(|<[@#]|@here|^(>|#{1,3} |-#? |\d+\. )/);
    });
    await fc.assert(property, seeded);
  });

  it("reads the same as the text once Discord has removed the escapes", async () => {
    const property = fc.property(markup, (text) => {
      const shown = plain(text).replace(/\\(.)/g, "$1").replaceAll("\u200b", "");
      expect(shown).toBe(text.replace(/\n+/g, " ").trim());
    });
    await fc.assert(property, seeded);
  });
});
