import * as fc from "fast-check";
import stringWidth from "string-width";
import { describe, expect, it } from "vitest";
import { alignTables } from "../../../src/lib/text/tables.ts";

const seeded = { seed: 20270101, numRuns: 200 };
const TABLE = "| a | b |\n|---|---|\n| 1 | 2 |";
const block = (...lines) => ["```", ...lines, "```"].join("\n");
const ALIGNED = block("a  b", "-  -", "1  2");

describe("alignTables", () => {
  it("lines columns up as their markers ask", () => {
    expect(alignTables("| Name | State | Cost |\n|:--|:-:|--:|\n| Researcher | on | 3 |")).toBe(
      block("Name        State  Cost", "----------  -----  ----", "Researcher   on       3"),
    );
  });

  it("measures CJK and emoji by their display width", () => {
    expect(alignTables("a | b\n-|-\n東京都 | x\n👨‍👩‍👧 | y")).toBe(
      block("a       b", "------  -", "東京都  x", "👨‍👩‍👧      y"),
    );
  });

  it.each([
    ["a \\| b", "a | b"],
    ["`a \\| b`", "a | b"],
    ["`a || b`", "a || b"],
    ["**bold** and `**code**`", "bold and **code**"],
    ["[docs](https://example.com)", "docs (https://example.com)"],
    ["one<br>two", "one two"],
    ["2*3*4 __init__ List<T> & co", "2*3*4 __init__ List<T> & co"],
    ["one | surplus", "one  surplus"],
  ])("shows the cell %s as %s", (cell, shown) => {
    expect(alignTables(`| h |\n|---|\n| ${cell} |`).split("\n")[3]).toBe(shown);
  });

  it("keeps the text around tables byte for byte", () => {
    const around = (table) => `Intro\t*x*  \r\n${table}\r\nNo row here\n\n\n\`\`\`\nx\n\`\`\`\n${table}\n`;
    expect(alignTables(around(TABLE))).toBe(around(ALIGNED));
  });

  it("finds a table that is indented under a list item", () => {
    expect(alignTables(`- item\n${TABLE.replace(/^/gm, "    ")}`)).toBe(`- item\n${ALIGNED}`);
  });

  it.each([
    ["in a code block", `\`\`\`md\n${TABLE}\n\`\`\``],
    ["in a block that is still open", `\`\`\`\n${TABLE}`],
    ["in a block opened in mid-line", `See: \`\`\`\n${TABLE}\n\`\`\``],
    ["between tildes", `~~~\n${TABLE}\n~~~`],
    ["in a nested block", `\`\`\`\`\n\`\`\`\n${TABLE}\n\`\`\`\n\`\`\`\``],
    ["without a rule", "a | b\nc | d"],
    ["whose rule has other columns", "a | b | c\n--|--"],
  ])("leaves rows %s alone", (_where, text) => {
    expect(alignTables(text)).toBe(text);
  });

  it("does not let one long cell stretch the other rows", () => {
    const [, header, , long] = alignTables(`a | b\n-|-\n${"x".repeat(1000)} | y`).split("\n");
    expect([header.length, long.length]).toEqual([63, 1003]);
  });

  it("does not let a cell end the block", () => {
    expect(alignTables("| a |\n|---|\n| \\`\\`\\` |").match(/```/g)).toHaveLength(2);
  });

  it("keeps every cell of any table, in columns of one width", async () => {
    const cell = fc.string({ unit: fc.constantFrom("a", "7", "字", "😀", "e\u0301"), minLength: 1, maxLength: 8 });
    const tables = fc.array(fc.tuple(cell, cell, cell), { minLength: 1 });
    const property = fc.property(tables, (rows) => {
      const source = rows.map((row) => row.join(" | ")).toSpliced(1, 0, "-|:-:|-:");
      const lines = alignTables(source.join("\n")).split("\n").slice(1, -1);
      expect(new Set(lines.map((line) => stringWidth(line))).size).toBe(1);
      expect(lines.toSpliced(1, 1).map((line) => line.split(/ +/))).toEqual(rows);
    });
    await fc.assert(property, seeded);
  });

  it("changes no text that has no rule line", async () => {
    const texts = fc.string({ unit: fc.constantFrom(..."|`~*:\\ \t\r\na", "```"), maxLength: 80, size: "max" });
    const property = fc.property(texts, (text) => {
      expect(alignTables(text)).toBe(text);
    });
    await fc.assert(property, seeded);
  });
});
