import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { utils, write } from "@e965/xlsx";
import { expect, test } from "vitest";
import { Archive } from "../../../src/lib/files/archive.ts";
import { firstPageOf } from "../../support/pdf-page.ts";
import { png } from "../../support/samples.ts";
import { type Stage, startStage } from "../../support/stage.ts";
import { toolUser } from "../../support/tool-user.ts";

const encoding = { x: { field: "Berth", type: "nominal" }, y: { field: "Fee", type: "quantitative" } };
const barsOf = (url: string) => ({ title: "Fees", data: { url }, mark: "bar", encoding });
const sent = (stage: Stage, name: string) =>
  stage
    .posts()
    .flatMap(({ files }) => files)
    .findLast((file) => file.name === name).data;

test("with default settings, a spreadsheet comes back as a PDF report with a correct chart in it", async (context) => {
  const stage = await startStage(context, { child: true });
  const { turn, use } = toolUser(stage);
  const rows = [["Harbour fees"], ["Berth", "Fee"], ["North", 300], ["South", 1200], ["East", 600]];
  const data = write(utils.book_new(utils.aoa_to_sheet(rows), "May"), { type: "buffer", bookType: "xlsx" });
  const { text } = await turn("", { files: [{ name: "fees.xlsx", data }] });
  const [url] = /received\/\d+\/fees\.xlsx/.exec(text);
  expect(await use("chart", { spec: barsOf(url), path: "out/fees.png" })).toMatch(
    /saved as out\/fees.png.*3 rows.*Fee: 300 to 1200/s,
  );
  await use("write", { path: "out/report.md", content: "# May\n\n![By berth](fees.png)\n\nSouth is dearest." });
  expect(await use("send_file", { path: "out/report.md", as: "pdf" })).toBe("Sent.");

  const isBar = (colour: Uint8Array) => colour.includes(0x4c) && colour.includes(0xa8);
  const { text: words, columns: heights } = await firstPageOf(sent(stage, "report.pdf"), isBar);
  expect(words).toMatch(/May\s+By berth\s+South is dearest/);
  const bars = heights.filter((height, x) => height > 20 && heights[x - 5] > 20 && !(heights[x - 6] > 20));
  expect(bars.map((height) => Math.round((12 * height) / Math.max(...bars)))).toEqual([3, 12, 6]);

  const sheet = Object.assign(utils.aoa_to_sheet(rows), { "!rows": [{ hidden: true }] });
  const hiding = write(utils.book_new(sheet), { type: "buffer", bookType: "xlsx" });
  const [path] = /received\/\d+\/own\.xlsx/.exec(
    (await turn("", { files: [{ name: "own.xlsx", data: hiding }] })).text,
  );
  expect(await use("send_file", { path, as: "pdf" })).toMatch(/What is hidden in .* is in plain view/);
});

test("a chart reaches only the workspace, only for those with access, and its picture can be undone", async (context) => {
  const stage = await startStage(context, { config: { access: { members: { everyone: true } } } });
  const { use } = toolUser(stage);
  const { alice, owner, token } = stage.discord;
  stage.project.write("data/work/fees.csv", Buffer.from(`\ufeffBerth;Fee\nSüd;4,5\n${token};2`, "utf16le"));
  stage.project.write("outside.csv", "Berth,Fee\nNorth,4");
  symlinkSync(stage.project.path("outside.csv"), stage.project.path("data/work/link.csv"));
  const inline = { ...barsOf(""), data: { values: [{ Berth: "North", Fee: 4 }] } };
  for (const args of [{ spec: barsOf("fees.csv") }, { spec: inline, path: "a.png" }])
    expect(await use("chart", args, { as: alice })).toContain("has no access to the workspace");
  for (const url of ["../../outside.csv", "link.csv"])
    expect(await use("chart", { spec: barsOf(url) })).toContain("outside the workspace");
  expect(await use("chart", { spec: barsOf("https://yard.example/a.csv") })).toContain("nothing from a web address");
  expect(await use("chart", { spec: inline, path: "fees.csv" })).toContain("must end in .png");

  expect(await use("chart", { spec: barsOf("fees.csv"), path: "a.png" })).toContain('Berth: "Süd", "[secret]"');
  const saved = stage.project.path("data/work/a.png");
  expect(readFileSync(saved).equals(sent(stage, "chart.png"))).toBe(true);
  await stage.idle();
  await owner.run(stage.entry, "/roundtable undo");
  await stage.waitForPost("undid a turn");
  expect(existsSync(saved)).toBe(false);
});

test("a report's pictures come from the workspace, and one that cannot be shown stops it", async (context) => {
  const stage = await startStage(context);
  const { use } = toolUser(stage);
  const send = (markdown: string) => {
    stage.project.write("data/work/talk/deck.pptx", markdown);
    return use("send_file", { path: "talk/deck.pptx" });
  };
  stage.project.write("outside.png", png(8, 8));
  stage.project.write("data/work/my logo.png", png(8, 8));
  stage.project.write(
    "data/work/talk/dot.svg",
    '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 9 9"><circle r="4"/></svg>',
  );
  stage.project.write("data/work/talk/torn.png", png(80, 80).subarray(0, 50));
  expect(await send("# Talk\n\n![](../my%20logo.png) ![](dot.svg)")).toBe("Sent.");
  const { entries } = new Archive(sent(stage, "deck.pptx"));
  expect(entries.filter(({ name }) => name.startsWith("ppt/media/"))).toHaveLength(2);
  expect(await send("![](gone.png)")).toMatch(/not converted.*talk\/gone.png does not exist/);
  expect(await send("![](../../../outside.png)")).toContain("outside the workspace");
  expect(await send("![](torn.png)")).toContain("the image is damaged");
});
