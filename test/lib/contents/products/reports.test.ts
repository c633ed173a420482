import { expect, test } from "vitest";
import { textOf } from "../../../../src/lib/contents/products/markdown.ts";
import { pack } from "../../../../src/lib/contents/products/product.ts";
import { reportOf } from "../../../../src/lib/contents/products/report.ts";
import { BODY, layOut } from "../../../../src/lib/contents/products/slides.ts";
import { PRODUCTS } from "../../../../src/lib/contents/products/table.ts";
import { Archive } from "../../../../src/lib/files/archive.ts";
import { firstPageOf } from "../../../support/pdf-page.ts";
import { png } from "../../../support/samples.ts";

const FORMATS = ["docx", "pdf", "pptx"] as const;
const files = new Map([["a.png", png(300, 240)]]);
const made = async (format: (typeof FORMATS)[number], text: string, isData = false) =>
  (await PRODUCTS[format]()).make(Buffer.from(pack({ text, files, isData })));
const numbered = (length: number, each: (n: number) => string) => Array.from({ length }, (_, n) => each(n));

function xmlIn(bytes: Uint8Array): string {
  const archive = new Archive(bytes);
  return archive.entries.map(({ name }) => (/document\.xml|slides\//.test(name) ? archive.text(name) : "")).join("");
}

/** Without white space. */
async function wordsIn(format: string, bytes: Uint8Array): Promise<string> {
  const text =
    format === "pdf"
      ? (await firstPageOf(bytes)).text
      : xmlIn(bytes)
          .replace(/<[^>]*>/g, "")
          .replace(/&(\w+);/g, (_, name) => ({ lt: "<", gt: ">", quot: '"', amp: "&" })[name]);
  return text.replace(/\s/g, "");
}

test.each(FORMATS)("in a %s, code and markup stay text, and only web links are links", async (format) => {
  const texts = [
    '"); panic("x',
    '#read("/x")',
    "$x^2$ // y",
    "</a:t></w:t><b>",
    "a\\",
    "note[^1]",
    "~5 to ~7",
    "Größе",
  ];
  const markdown = `${texts.join("\n\n")}\n\n[^1]: Source\n\n[a](javascript:x) [b](file:///x) [c](https://yard.example/?a&b)`;
  const { bytes, warnings } = await made(format, `${markdown}&#1;\n\n\`\`\`\n"\\ #x\n\`\`\``);
  expect(await wordsIn(format, bytes)).toContain(`${texts.join("")}[^1]:Sourceabc"\\#x`.replaceAll(" ", ""));
  const raw = format === "pdf" ? Buffer.from(bytes).toString("latin1") : xmlIn(bytes);
  expect(raw).toContain("https://yard.example/?a&");
  expect(raw).not.toMatch(/javascript:|file:/);
  expect(warnings).toEqual([expect.stringContaining("javascript:x"), expect.stringContaining("file:///x")]);
});

test.each(FORMATS)("a %s keeps every cell of a wide table and every item of a nested list", async (format) => {
  const cells = numbered(30, (n) => `Column${n}x`);
  const list = "7. seven\n   - inner\n     > quoted\n8. ![Eight](a.png)";
  const { bytes } = await made(
    format,
    `|${cells.join("|")}|\n${"|-".repeat(30)}|\n|${"![p](a.png)|".repeat(2)}\n\n${list}`,
  );
  const words = await wordsIn(format, bytes);
  for (const word of [...cells, "seven", "inner", "quoted", "Eight"]) expect(words).toContain(word);
});

test("CSV becomes a table, under its title", async () => {
  const xml = xmlIn((await made("docx", "Costs\nItem;Sum\n*Berth*;412,50", true)).bytes);
  expect(xml).toMatch(/Costs.*<w:tbl>.*\*Berth\*.*<w:jc w:val="right"\/>.*412,50/);
});

test("Hebrew and Arabic run from right to left", async () => {
  const text = "שלום Roundtable עולם\n\n| الاسم |\n| - |\n| شمال |";
  expect(xmlIn((await made("docx", text)).bytes)).toMatch(/<w:bidi\/>.*<w:rtl\/>.*שלום.*<w:bidiVisual\/>/);
  expect(xmlIn((await made("pptx", text)).bytes)).toMatch(/algn="r" rtl="1".*שלום.*<a:tblPr firstRow="1" rtl="1"/);
  const { columns } = await firstPageOf((await made("pdf", "שלום")).bytes);
  expect(columns.findLastIndex(Boolean)).toBeGreaterThan(0.85 * columns.length);
});

test("what would be lost is refused or reported", async () => {
  await expect(made("pdf", "A \u{10fff0}")).rejects.toThrow("no font on the bot's machine has \\u{10fff0}");
  await expect(made("docx", "| a |\n| - |\n| 1 | 2 |")).rejects.toThrow("more cells than its table's header");
  await expect(made("pptx", " \n")).rejects.toThrow("it is empty");
  const { warnings } = await made("docx", '![Logo](https://yard.example/a.png)\n\n<img src="a.png">');
  expect(warnings).toEqual([expect.stringContaining("was not fetched"), expect.stringContaining("shows no picture")]);
});

test("what does not fit a slide goes on to the next, and nothing is lost", () => {
  const words = (letter: string, length: number) => numbered(length, (n) => `${letter}${n}`).join(" ");
  const text = [
    `# ${words("h", 120)}`,
    words("p", 900),
    "![](a.png)",
    numbered(40, (n) => `- i${n}`).join("\n"),
    `\`\`\`\n${numbered(60, (n) => `c${n}`).join("\n")}\n\`\`\``,
    `| Head | Note |\n| - | - |\n| t | ${words("t", 900)} |\n${numbered(40, (n) => `| r${n} | |`).join("\n")}`,
  ].join("\n\n");
  const slides = layOut(reportOf(Buffer.from(pack({ text, files }))));
  for (const { shapes } of slides) {
    const bottoms = shapes.map(({ box }) => box.y + box.height);
    for (const [index, { box }] of shapes.entries()) expect(box.y + 0.01).toBeGreaterThan(bottoms[index - 1] ?? BODY.y);
    expect(bottoms.at(-1)).toBeLessThan(BODY.y + BODY.height + 0.01);
  }
  const shapes = slides.flatMap((slide) => slide.shapes);
  const shown = shapes.flatMap((shape) =>
    shape.kind === "text"
      ? shape.paragraphs.map(({ runs }) => runs)
      : shape.kind === "table"
        ? shape.table.rows.flat()
        : [],
  );
  expect(
    shown
      .map(textOf)
      .join(" ")
      .match(/[a-z]\d+/g),
  ).toEqual(text.match(/[a-z]\d+/g));
  const headers = shapes.flatMap((shape) => (shape.kind === "table" ? textOf(shape.table.rows[0][0]) : []));
  expect(headers.join()).toMatch(/^Head(,Head){3,}$/);
});
