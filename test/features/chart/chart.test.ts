import { decode } from "fast-png";
import { expect, test } from "vitest";
import { make } from "../../../src/lib/contents/contents.ts";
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
  const spec = JSON.stringify({ ...bars, background: "transparent" });
  expect(await use("chart", { spec }, { as: stage.discord.alice })).toBe("Posted.");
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
  [{ data: { url: "rows.json" } }, "loads nothing from a url"],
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
