import { utils, write } from "@e965/xlsx";
import { expect, test } from "vitest";
import { make } from "../../../src/lib/contents/contents.ts";
import { make as cellsOf } from "../../../src/lib/contents/products/cells.ts";
import { pack, resultOf } from "../../../src/lib/contents/products/product.ts";

const amount = { field: "fee", type: "quantitative" };
const over = (field: string, type = "nominal", y: object = amount) => ({ encoding: { x: { field, type }, y } });

/** What the model is told of a bar chart of the first file. */
async function told(texts: Record<string, string | Uint8Array>, change: object = {}): Promise<string> {
  const files = new Map(Object.entries(texts).map(([path, text]) => [path, Buffer.from(text)]));
  const spec = { data: { url: Object.keys(texts)[0] }, mark: "bar", ...over("berth"), ...change };
  // In a helper: Vega-Lite patches Set, after which discord.js cannot load in the process that test files share.
  return resultOf("", await make("chart", pack({ text: JSON.stringify(spec), files }), { scope: "charts of files" }));
}

test.each([
  ["a.csv", '\ufeffberth,fee\r\nNorth,"$1,200"\r\n\r\nSouth,412.5\r\n'],
  ["a.csv", "Fees, May;\n\nberth; fee\nNorth;1.200\nSouth;412,50 €"],
  ["a.tsv", "berth\tfee\nNorth\t1200 kg\nSouth\t412.5 kg"],
  ["a.json", '{"count": 2, "rows": [{"berth": "North", "fee": "1,200"}, {"berth": "South", "fee": 412.5}]}'],
  ["a.jsonl", '{"berth": "North", "fee": 1200}\n{"berth": "South", "fee": 412.5}\n'],
])("%s is plotted whole: %j", async (path, text) => {
  expect(await told({ [path]: text })).toContain(`2 rows of ${path}:\n- berth: "North", "South"\n- fee: 412.5 to 1200`);
});

test("a workbook gives the sheet that has the fields, with its dates and full values", async () => {
  const book = utils.book_new(utils.aoa_to_sheet([["Notes"], ["None"]]), "Cover");
  const row = (day: number, fee: number) => [
    { t: "n", v: day, z: "d/m/yy" },
    { t: "n", v: fee, z: '"€"0' },
  ];
  utils.book_append_sheet(
    book,
    utils.aoa_to_sheet([["Fees"], [], ["day", "fee"], row(46_023, 1.234), row(46_054, 9)]),
    "May",
  );
  const files = { "a.xlsx": (await cellsOf(write(book, { type: "buffer", bookType: "xlsx" }))).bytes };
  expect(await told(files, over("day", "temporal"))).toMatch(
    /2 rows of a.xlsx#May:\n- day: 2026-01-01 to 2026-02-01\n- fee: 1.234 to 9\n.*another sheet.*Cover/,
  );
  await expect(told(files, { data: { url: "a.xlsx#June" } })).rejects.toThrow("no sheet June; it has Cover, May");
});

test("a workbook's hidden rows and mixed currencies are named", async () => {
  const fee = (v: number, sign: string) => ({ t: "n", v, z: `"${sign}"0` });
  const sheet = utils.aoa_to_sheet([
    ["berth", "fee"],
    ["North", fee(9, "€")],
    ["South", fee(900, "¥")],
  ]);
  sheet["!rows"] = [{}, {}, { hidden: true }];
  const { bytes } = await cellsOf(write(utils.book_new(sheet, "May"), { type: "buffer", bookType: "xlsx" }));
  expect(await told({ "a.xlsx": bytes })).toMatch(/€ and ¥ in column B.*1 hidden row, from row 3/s);
});

test("layers and lookups read files too, and sums are told as they were drawn", async () => {
  const files = { "a.csv": "berth,id\nNorth,1\nNorth,2\nSouth,2", "b.csv": "id;fee\n1;1.200,50\n2;4" };
  const transform = [{ lookup: "id", from: { data: { url: "b.csv" }, key: "id", fields: ["fee"] } }];
  const layer = [{ mark: "bar", transform, ...over("berth", "nominal", { ...amount, aggregate: "sum" }) }];
  expect(await told(files, { layer, mark: undefined, encoding: undefined })).toMatch(
    /3 rows of a.csv and 2 rows of b.csv.*sum_fee: 4 to 1204.5/s,
  );
});

test.each([
  ["berth,fee\nNorth,4\nSouth,", {}, "want of a value in fee: 1 row of 2"],
  ["berth,fee\nNorth,4\nTotal,4", {}, 'has a row "Total"'],
  ["berth,fee\nNorth,4\nSouth,n/a", { transform: [{ filter: "datum.berth != 'South'" }] }, "filter left out 1 row"],
  [
    "berth,fee\nNorth,4\nSouth,9",
    over("berth", "nominal", { ...amount, scale: { domain: [0, 5] } }),
    "1 row, such as 9",
  ],
  ["berth,fee\nNorth,12%", over("berth", "nominal", { ...amount, axis: { format: ".0%" } }), '"12%" as 0.12'],
  ["day,fee\n03/04/2027,4\n28/04/2027,9", over("day", "temporal"), "day: 2027-04-03 to 2027-04-28"],
  ["berth,fee\nNorth,$4\nSouth,$9", over("berth", "nominal", { field: "fee" }), "fee: 4 to 9"],
  ["No.,fee\nA1,4\n,9", over("No."), 'No.: "A1", and rows with none'],
  ['[{"berth": "North", "a": {"b": "1,200"}}]', over("berth", "nominal", { ...amount, field: "a.b" }), "a.b: 1200"],
  ["y,fee\n2025,4\n2026,9", over("y", "temporal"), "- y: 2025 to 2026\n- fee: 4 to 9\nWarning"],
  ["FY,fee\n2025,4\n2026,9", over("FY", "quantitative"), "FY were read as years"],
  ["y,fee\n2025,4\n2026,9", { ...over("y", "temporal"), transform: [{ filter: "datum.y > 2025" }] }, "- y: 2026\n"],
])("the model is told what became of %j", async (text, change, said) => {
  expect(await told({ "a.csv": text }, change)).toContain(said);
});

test.each([
  ["berth,fee\nNorth,1,200\nSouth,4\nEast,5", {}, "row 2 of a.csv has more cells than the header"],
  ["berth;fee\nNorth;1.200", {}, "set data.format.decimal"],
  ["quay,fee\nNorth,4", { transform: [{ calculate: "1", as: "one" }] }, "no field berth; it has quay, fee, one"],
  ["berth,fee\n", {}, "no rows under a header"],
  [
    "n,fee\n25,4",
    { ...over("y", "temporal"), transform: [{ calculate: "datum.n + 2000", as: "y" }] },
    "moments in 1970",
  ],
])("%j is refused with the reason", async (text, change, error) => {
  await expect(told({ "a.csv": text }, change)).rejects.toThrow(error);
});
