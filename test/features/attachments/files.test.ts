import { readFileSync } from "node:fs";
import { expect } from "vitest";
import { test } from "../../support/concurrent.ts";
import { pdf, png } from "../../support/samples.ts";
import { createStage, startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";

const everyone = { access: { members: { everyone: true } } };
const picture = (data, contentType = "image/png") => ({ files: [{ name: "chart.png", data, contentType }] });

function imagesIn(request) {
  const urls = everythingIn(request).matchAll(/data:(image\/\w+);base64,([^"]+)/g);
  return [...urls].map(([, type, data]) => ({ type, bytes: Buffer.from(data, "base64") }));
}

test("a member's agent reads a PDF and all of a long paste, which no other conversation can", async (context) => {
  const stage = await startStage(context, { child: true, config: everyone });
  const { turn, use } = toolUser(stage);
  const { alice, owner } = stage.discord;
  const files = [
    { name: "message.txt", data: `Größe 十二 ${"x".repeat(25_000)} the end`, contentType: "text/plain; charset=utf-8" },
    { name: "tides.pdf", data: pdf("High water at noon", "Low water at six"), contentType: "application/pdf" },
  ];
  const { text } = await turn("", { as: alice, files });
  expect(text).toMatch(/Größe 十二.*High water at noon.*Low water at six/s);
  expect(text).not.toMatch(/the end|workspace/);

  const rest = JSON.parse(/attachment_read (\{.*\})/.exec(text)[1]);
  await stage.restart();
  expect(await use("attachment_read", rest, { as: alice })).toMatch(/^x+ the end$/);
  expect(await use("attachment_read", rest, { channel: owner.dm })).toContain("No file");
});

test("the owner's files are in the workspace, and both sides learn what was skipped and why", async (context) => {
  const stage = await startStage(context);
  const { turn, use } = toolUser(stage);
  const files = [
    { name: "../log.csv", data: "port,depth", contentType: "text/csv" },
    { name: "charts.zip", data: "PK\0\0", contentType: "application/zip" },
    { name: "film.txt", data: Buffer.alloc(25 * 2 ** 20 + 1, "x"), contentType: "text/plain" },
  ];
  const { text } = await turn("", { files });
  const [csv, zip, ...others] = text.match(/received\/\d+\/\S+/g);
  expect(await use("read", { path: csv })).toBe("port,depth");
  expect(readFileSync(stage.project.path(`data/work/${zip}`), "utf8")).toBe("PK\0\0");
  expect(others).toEqual([]);

  const { content } = await stage.waitForPost("was skipped");
  for (const told of [text, content]) expect(told).toMatch(/charts.zip.*type cannot be read.*film.txt.*25 MB/s);
});

test("a large image is shrunk, a misnamed one goes as what it is, and a rejected one does not break later turns", async (context) => {
  const stage = await startStage(context, { child: true });
  const { turn } = toolUser(stage);
  const [large] = imagesIn(await turn("", picture(png(3136, 200))));
  const dimensions = [large.bytes.readUInt32BE(16), large.bytes.readUInt32BE(20)];
  expect([large.type, dimensions]).toEqual(["image/png", [1568, 100]]);
  expect(imagesIn(await turn("", picture(png(8, 8), "image/jpeg"))).at(-1).type).toBe("image/png");

  const rejection = { error: { status: 400, message: "Could not process image" } };
  stage.agent = (request) => (imagesIn(request).length > 0 ? rejection : "No picture here.");
  await stage.ask("and this", "Images were taken out", picture(png(9, 9)));
  await stage.ask("never mind", "No picture here.");
});

test("a model without vision is told of an image and is not sent it", async (context) => {
  const stage = await createStage(context);
  const models = ["main", "judge", "worker"].map((id) => ({ id, input: ["text"] }));
  stage.project.write("data/pi/models.json", stage.model.modelsJson(models));
  await stage.start();
  const { turn } = toolUser(stage);
  expect((await turn("", picture(png(8, 8)))).text).toMatch(/chart\.png is not shown.*cannot see images/);
  expect(imagesIn(await turn())).toEqual([]);
});

test("a table is aligned by display width, and a very long reply is its opening and a file", async (context) => {
  const table = "| Port | Sea |\n|---|---|\n| 東京 | Pacific |\n| Cork | Celtic |";
  const stage = await startStage(context, { agent: () => table });
  const { content } = await stage.ask("table", "Celtic");
  const gap = (port) => new RegExp(`${port}([^A-Z]+)`).exec(content)[1];
  expect(content).toContain("```");
  expect(gap("東京")).toBe(gap("Cork"));

  const essay = Array.from({ length: 900 }, (_, index) => `Sentence number ${index}.`).join("\n");
  stage.agent = () => essay;
  const post = await stage.ask("essay", ({ files }) => files.length > 0);
  expect(post.content).toMatch(/^Sentence number 0\./);
  expect(post.files[0].name).toMatch(/\.md$/);
  expect(String(post.files[0].data)).toBe(essay);
});
