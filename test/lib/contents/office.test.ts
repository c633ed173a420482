// The files in test/fixtures/office were saved by LibreOffice.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { read as readWorkbook, utils, write } from "@e965/xlsx";
import { expect, test } from "vitest";
import { contentsOfBytes, make } from "../../../src/lib/contents/contents.ts";
import { Archive } from "../../../src/lib/files/archive.ts";
import { zipOf } from "../../support/documents.ts";

const sample = (name: string) => readFileSync(new URL(`../../fixtures/office/${name}`, import.meta.url));
const textOf = async (bytes: Uint8Array) => (await contentsOfBytes("file", bytes, {})).text;

test.each(["survey.docx", "survey.odt", "survey.doc"])(
  "%s keeps its headings, lists, links and table",
  async (name) => {
    const text = await textOf(sample(name));
    expect(text).toContain(
      "# Hull survey\n\nThe keel is sound & dry. Größe: 十二. See [the rates](https://yard.example/rates).",
    );
    expect(text).toContain("## Work\n\n1. Scrape\n\n2. Paint\n\n- Bring gloves");
    expect(text).toContain("| Part | Yard | Cost |\n| --- | --- | --- |\n| Anode |  | 35 |\n| Total \\| net |  | 35 |");
  },
);

test.each(["dues.xlsx", "dues.ods", "dues.xls"])("%s gives dates as dates and formulas' values", async (name) => {
  expect((await textOf(sample(name))).split("\n")).toEqual([
    "## Sheet: dues",
    "Boat,Paid,Share,Code,Due",
    '"Petrel, the old",2025-03-04,12.5%,,412.126',
    "Tern,2025-12-31 18:30:00,50%,007,525",
    "Total,,,#DIV/0!,937.126",
    "",
  ]);
});

test("a workbook of the 1904 system keeps its dates, and a formula with no value is shown", async () => {
  const book = utils.book_new(
    utils.aoa_to_sheet([
      [
        { t: "n", v: 1, z: "d/m/yy" },
        { t: "n", f: "1+1" },
      ],
    ]),
    "Old",
  );
  book.Workbook = { WBProps: { date1904: true } };
  expect(await textOf(write(book, { type: "buffer", bookType: "xlsx" }))).toContain("1904-01-02,=1+1");
});

test.each(["launch.pptx", "launch.odp"])("%s gives its slides in order, with their notes", async (name) => {
  expect(await textOf(sample(name))).toMatch(
    /^## Slide 1\W+Launch day\W+Crane at nine\W+Speaker notes: Thank the crane driver\W+## Slide 2\W+Afterwards\W+Soup in the shed$/,
  );
});

test("a zip is listed", async () => {
  expect(await textOf(zipOf({ "logs/": "", "logs/día.txt": "calm" }))).toMatch(
    /of 1 file\..*\nlogs\/día\.txt \(4 bytes\)$/,
  );
});

test("a document that unpacks to too much is refused with the reason", async () => {
  const swollen = Buffer.from(zipOf({ "word/document.xml": randomBytes(300_000).toString("hex") }));
  swollen.writeUInt32LE(201 * 2 ** 20, swollen.lastIndexOf("PK\x01\x02") + 24);
  await expect(textOf(swollen)).rejects.toThrow("unpacks to 201 MB, and the limit is 200");
});

test("Markdown becomes a Word file with the same structure, in which markup stays text", async () => {
  const blocks = ["# Fees", "A <w:b/> & [link](https://yard.example/)", "3. Third", "4. Fourth", "  - Inner"];
  const table = "| Berth | Fee |\n| --- | --- |\n| North | 412 |";
  const markdown = `${blocks.join("\n\n").replace("  -", "   -").replace("Fourth", "**Fourth**\x07")}\n\n${table}`;
  expect(await textOf((await make("docx", markdown, {})).bytes)).toBe([...blocks, table].join("\n\n"));
});

test("CSV becomes a sheet in which plain numbers are numbers, and all else stays text", async () => {
  const texts = ["=1+1", "@SUM(A1)", "007", "+44", "1e5", "1234567890123456", "3/4", "TRUE", "_x0041_", "a;\nb"];
  const { bytes } = await make("xlsx", `\ufeffID;Fee\r\n${texts.map((text) => `"${text}";-12.50`).join("\n")}`, {});
  const rows = utils.sheet_to_json(readWorkbook(bytes).Sheets.Sheet1, { header: 1 });
  expect(rows).toEqual([["ID", "Fee"], ...texts.map((text) => [text, -12.5])]);
  expect(new Archive(bytes).text("xl/worksheets/sheet1.xml")).not.toContain("<f>");
});
