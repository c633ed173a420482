import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fenced } from "../../../src/lib/text/fence.ts";
import { simplifyMarkdown } from "../../../src/lib/text/markdown.ts";

const RULE = "─".repeat(20);
const BROKEN = "`\u200b``";

test.for([
  ["#### Deep **one** ##", "**Deep one**"],
  ["> ###### `a**b`", "> **`a**b`**"],
  ["a\n\n---\n* * *\n___", `a\n\n${RULE}\n${RULE}\n${RULE}`],
  ["- [ ] a\n  * [x] b\n1. [X] c", "- ☐ a\n  * ☑ b\n1. ☑ c"],
  ['![a](https://x.org/a_(1).png "T") ![](https://x.org/b)', "[a](https://x.org/a_(1).png) https://x.org/b"],
  ["~~~sh\n#### a\n~~~\n#### b", "```sh\n#### a\n```\n**b**"],
  ["````md\n```sh\nls\n```\n````", `\`\`\`md\n${BROKEN}sh\nls\n${BROKEN}\n\`\`\``],
  ["```markdown\n```sh\nls\n```\n---\n```\n---", `\`\`\`markdown\n${BROKEN}sh\nls\n${BROKEN}\n---\n\`\`\`\n${RULE}`],
  ['```js\nsplit("```");\n```', `\`\`\`js\nsplit("${BROKEN}");\n\`\`\``],
  ["```js\nrun()```\n---", `\`\`\`js\nrun()\`\`\`\n${RULE}`],
])("%j is converted", ([text, shown]) => {
  expect(simplifyMarkdown(text)).toBe(shown);
});

test.for([
  "### Three",
  "####no",
  "-- -x",
  "- [a](b)",
  "`![a](b)` \\![a](b)",
  "see ```\n---\n```",
  "```\n---\n- [ ] open",
])("%j stays as it is", (text) => {
  expect(simplifyMarkdown(text)).toBe(text);
});

test("whatever the bot itself has fenced stays byte for byte", async () => {
  const piece = fc.constantFrom("`", "```", "~~~", "\n", "---", "#### ", "- [ ] ", "![a](b)", "x", " ");
  const code = fc.array(piece, { maxLength: 20 }).map((pieces) => pieces.join(""));
  await fc.assert(
    fc.property(code, fc.constantFrom("", "sh", "md"), (text, language) => {
      expect(simplifyMarkdown(`${fenced(text, language)}\n---`)).toBe(`${fenced(text, language)}\n${RULE}`);
    }),
    { seed: 14, numRuns: 500 },
  );
});
