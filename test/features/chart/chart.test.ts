import { decode } from "fast-png";
import { expect, test } from "vitest";
import { make } from "../../../src/lib/contents/contents.ts";
import { mendData } from "../../../src/lib/contents/products/chart-data.ts";
import { filesWith } from "../../../src/lib/contents/products/fonts.ts";
import { startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

const values = [
  { berth: "North", fee: 412, url: "https://yard.example/north" },
  { berth: "Южный", fee: 525 },
];
const encoding = { x: { field: "berth", type: "nominal" }, y: { field: "fee", type: "quantitative" } };
const bars = { title: "Fees", data: { values }, mark: "bar", encoding };

test("a member's chart is posted as an opaque PNG, and /roundtable usage has one too", async (context) => {
  const stage = await startStage(context, { child: true, config: { access: { members: { everyone: true } } } });
  const { use } = toolUser(stage);
  const spec = { ...bars, background: "transparent" };
  expect(await use("chart", { spec }, { as: stage.discord.alice })).toBe(
    'Posted.\nPlotted from 2 rows in the spec:\n- berth: "North", "Южный"\n- fee: 412 to 525',
  );
  const { files } = await stage.waitForPost("-# Fees");
  const { width, data } = decode(files[0].data);
  const shareOf = (colour: number[]) =>
    (4 * data.filter((_, at) => at % 4 === 0 && colour.every((part, each) => data[at + each] === part)).length) /
    data.length;
  expect(width).toBeGreaterThan(800);
  expect(data.every((part, at) => at % 4 !== 3 || part === 255)).toBe(true);
  expect(shareOf([0x4c, 0x78, 0xa8]), "bars").toBeGreaterThan(0.2);
  expect(shareOf([0, 0, 0]), "letters").toBeGreaterThan(0.001);
  expect(await use("chart", { spec: "{" })).toContain("No chart was posted, because the spec is not a JSON object");

  const { replies } = await stage.discord.owner.run(stage.entry, "/roundtable usage");
  const picture = await stage.until("the picture", () => replies.flatMap((reply) => reply.files)[0]);
  expect(decode(picture.data).width).toBeGreaterThan(800);
  expect(replies[0].content).toContain("By day");
});

test.each([
  [{ mark: { type: "image", url: "logo.png" } }, "loads no pictures"],
  [{ mark: "column" }, "a mark is bar, line"],
  [{ encoding: { ...encoding, y: { field: "fees" } } }, "no field fees; it has berth, fee"],
  [{ encoding: { ...encoding, x: { field: "berth", type: "quantitative" } } }, "draws nothing"],
  [{ title: "Fees 🚀" }, "font has no 🚀"],
  [{ title: "शुल्क" }, "font has no श"],
  [{ width: 1e6 }, "too large to read"],
])("a bad spec gets an error that says what to change: %j", async (change, error) => {
  await expect(make("chart", JSON.stringify({ ...bars, ...change }), {})).rejects.toThrow(error);
});

test("each letter gets the first of the machine's fonts that has it and that can be drawn", () => {
  const list = "/bitmap.pcf\t20-ffff\n/thai.ttf\t20-7e e01-e3a\n/cjk.ttc\t20 6599 91d1\n/all.otf\t20-ffff\n";
  expect(filesWith([..."料金ก"], list)).toEqual(["/cjk.ttc", "/thai.ttf"]);
  expect(() => filesWith(["料"], "")).toThrow("font has no 料");
});

const chartOf = (xs, ys, type = "nominal") => ({
  data: { values: xs.map((x, index) => ({ x, y: ys[index] })) },
  mark: "bar",
  encoding: { x: { field: "x", type }, y: { field: "y", type: "quantitative" } },
});

test("amounts that are written as text are read as numbers, and the model is told", () => {
  const spec = chartOf([..."abcde"], ["1,200", "$300", "-$1,000.50", "950", null]);
  expect(mendData(spec).join()).toMatch(/"1,200" as 1200.*1 row of 5/);
  expect(spec.data.values.map(({ y }) => y)).toEqual([1200, 300, -1000.5, 950, null]);
});

test.each([
  [chartOf(["a", "b"], [1, "1,5,2"]), 'y has "1,5,2"'],
  [chartOf(["a", "b"], [1, "n/a"]), 'y has "n/a"'],
  [chartOf(["a", "b"], ["1,200", "1.200"]), "could be two amounts"],
  [chartOf(["a", "b"], ["$1", "€2"]), "mixes $ and €"],
  ...["Week 1", "03/04/2027", "Jan", 7, "2010/11", "2024-Q1"].map((x) => [
    chartOf([x], [1], "temporal"),
    "no clear date",
  ]),
])("a value whose meaning is not plain is refused: %#", (spec, error) => {
  expect(() => mendData(spec)).toThrow(error);
});

test.each([
  ["Mar Jan Apr Feb", "Jan Feb Mar Apr"],
  ["November December January", "November December January"],
  ["Jan-2027 Dec-2026", "Dec-2026 Jan-2027"],
  ["Wed Mon Tue", "Mon Tue Wed"],
  ["10 9 1", "1 9 10"],
])("the labels %s are drawn as %s", (given, drawn) => {
  const spec = chartOf(given.split(" "), [1, 2, 3, 4], "ordinal");
  mendData(spec);
  expect(spec.encoding.x.sort).toEqual(drawn.split(" "));
});

test("years are drawn as years, and rows that a transform spoils are reported", async () => {
  const drawn = (spec) => make("chart", JSON.stringify(spec), {});
  const years = await drawn(chartOf([2025, 2026], [1, 2], "temporal"));
  const dates = chartOf(["2025-01-01", "2026-01-01"], [1, 2], "ordinal");
  Object.assign(dates.encoding.x, { timeUnit: "year", title: "x" });
  expect(Buffer.compare(years.bytes, (await drawn(dates)).bytes)).toBe(0);
  expect(years.warnings).toEqual(["The numbers in x were read as years."]);
  const spoilt = { ...chartOf(["a", "b"], [4, -4]), transform: [{ calculate: "sqrt(datum.y)", as: "y" }] };
  expect((await drawn(spoilt)).warnings).toEqual(["Rows with no valid number or date are not drawn."]);
});
