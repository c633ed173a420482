import { read, utils } from "@e965/xlsx";
import { expect, test } from "vitest";
import { sheetsOf } from "../../../../src/lib/contents/products/csv.ts";
import { make } from "../../../../src/lib/contents/products/xlsx.ts";

async function workbookOf(text: string) {
  const { bytes, warnings } = await make(Buffer.from(text));
  const { Sheets } = read(bytes);
  const rowsIn = (raw: boolean) =>
    Object.fromEntries(
      Object.entries(Sheets).map(([name, sheet]) => [name, utils.sheet_to_json(sheet, { header: 1, raw })]),
    );
  return { values: rowsIn(true), shown: rowsIn(false), warnings };
}

test.each([
  ["Costs\nItem;Sum\nBerth;412,50", ["Berth", "412,50"]],
  ["Costs, May\nBerth;412,50\nPower;38,20", ["Power", "38,20"]],
  ["Costs; May\nItem,Sum\nBerth,412", ["Berth", "412"]],
  ["id,tags\n1,a;b\n2,c;d", ["2", "c;d"]],
  ["Costs\n\nItem\tSum\nBerth, north\t1,200", ["Berth, north", "1,200"]],
  ["Sum\n412,50\n38,20", ["38,20"]],
  ["sep=|\na|b,c", ["a", "b,c"]],
])("the delimiter of %j is found", (text, last) => {
  expect(sheetsOf(text)[0].rows.at(-1)).toEqual(last);
});

test("amounts become numbers that look as they were written, and an unclear one stays text with a warning", async () => {
  const { values, shown, warnings } = await workbookOf('A,B,C,D,Phone,F\n"1,200",$300,12%,(300),555 123 456,€1.200');
  expect(values.Sheet1[1]).toEqual([1200, 300, 0.12, -300, "555 123 456", "€1.200"]);
  expect(shown.Sheet1[1]).toEqual(["1,200", "$300", "12%", "(300)", "555 123 456", "€1.200"]);
  expect(warnings).toEqual([expect.stringContaining("1 cell in column F of Sheet1 stayed text")]);
});

test("each `## Sheet:` line starts a sheet, under a name that Excel takes", async () => {
  const text = '## Sheet: Fees\na,b\n"x\n## Sheet: no",1\n\n## Sheet: Q1/Q2\na;b\ny;2,5\n## Sheet: fees\n[Empty]\n';
  const { values, warnings } = await workbookOf(text);
  expect(values).toEqual({
    Fees: [
      ["a", "b"],
      ["x\n## Sheet: no", 1],
    ],
    "Q1-Q2": [
      ["a", "b"],
      ["y", 2.5],
    ],
    "fees 2": [],
  });
  expect(warnings).toHaveLength(2);
});

test("Markdown's tables become sheets named by their headings, and the text around them is kept", async () => {
  const table = (cell: string) => `| Item | Sum |\n| - | -: |\n| **Berth** | ${cell} |\n`;
  const { values } = await workbookOf(`# Costs\n## May\n${table("$4")}\nPaid.\n## June\n${table("=1+1")}`);
  expect(values).toEqual({
    May: [["Costs"], ["Item", "Sum"], ["Berth", 4], ["Paid."]],
    June: [
      ["Item", "Sum"],
      ["Berth", "=1+1"],
    ],
  });
});

test("a struck amount is not joined to the next, and a list keeps its numbers", async () => {
  const { values } = await workbookOf("| Item | Sum |\n| - | - |\n| Berth | ~~480~~390 |\n\n3. Pay");
  expect(values.Sheet1.slice(1)).toEqual([["Berth", "~~480~~390"], ["3. Pay"]]);
});
