import { readdirSync, readFileSync } from "node:fs";
import { strToU8, zipSync } from "fflate";
import { expect, test } from "vitest";
import { Archive } from "../../../src/lib/files/archive.ts";
import { pdfOf, SCAN } from "../../support/documents.ts";
import { png } from "../../support/samples.ts";
import { startStage } from "../../support/stage.ts";
import { everythingIn, toolUser } from "../../support/tool-user.ts";
import { startShell } from "./project.ts";

const sample = (name: string) => readFileSync(new URL(`../../fixtures/office/${name}`, import.meta.url));

test("a spreadsheet that is sent can be summed, and the report goes out as Word and Excel files", async (context) => {
  const stage = await startStage(context, { child: true });
  const { turn, use } = toolUser(stage);
  const { text } = await turn("", { files: [{ name: "dues.xlsx", data: sample("dues.xlsx") }] });
  const [data] = /received\/\d+\/dues\.xlsx\.txt/.exec(text);
  const sum = `import csv; print(sum(float(row[4]) for row in list(csv.reader(open('${data}')))[2:4]))`;
  expect(await use("bash", { command: `python3 -c "${sum}"` })).toBe("937.126");

  stage.project.write("data/work/report.md", `# Dues\n\n${stage.discord.token}`);
  stage.project.write("data/work/named.docx", "# Markdown under the wrong name");
  stage.project.write("data/work/real.docx", sample("survey.docx"));
  stage.project.write("data/work/dues.csv", "boat,due\nTern,525");
  for (const [path, as] of [["report.md", "docx"], ["named.docx"], ["real.docx", "docx"], ["dues.csv", "xlsx"]]) {
    expect(await use("send_file", { path, as })).toBe("Sent.");
  }
  const sent = Object.fromEntries(stage.posts().flatMap(({ files }) => files.map(({ name, data }) => [name, data])));
  expect(new Archive(sent["report.docx"]).text("word/document.xml")).toMatch(/Heading1.*Dues.*\[secret\]/);
  expect(new Archive(sent["named.docx"]).text("word/document.xml")).toContain("wrong name");
  expect(sample("survey.docx").equals(sent["real.docx"])).toBe(true);
  expect(new Archive(sent["dues.xlsx"]).text("xl/sharedStrings.xml")).toContain("Tern");
});

test("read gives a document's text and shows an image, which outlasts its file", async (context) => {
  const stage = await startStage(context);
  const { turn, use } = toolUser(stage);
  stage.project.write("data/work/survey.docx", sample("survey.docx"));
  stage.project.write("data/work/windows.txt", Buffer.from("\ufeffGröße", "utf16le"));
  stage.project.write("data/work/note.rtf", "{\\rtf1\\ansi Geb\\'fchr}");
  stage.project.write("data/work/photo.png", png(40, 30));
  expect(await use("read", { path: "survey.docx", limit: 1 })).toMatch(/^# Hull survey\n\[Lines 1-1 of/);
  expect(await use("read", { path: "windows.txt" })).toBe("Größe");
  expect(await use("read", { path: "note.rtf" })).toMatch(/^Gebühr\n\[This is the decoded text\. edit works on/);

  const photo = { toolCalls: [{ name: "read", args: { path: "photo.png" } }] };
  const answers = [photo, "Seen."];
  const script = stage.agent;
  stage.agent = (request) => answers.shift() ?? script(request);
  await stage.ask("Look", "Seen.");
  stage.project.write("data/work/photo.png", "gone");
  expect(everythingIn(await turn())).toContain("data:image/png");
});

test("a scan says how to look at it, and is then shown, from the workspace or from a message", async (context) => {
  const stage = await startStage(context);
  const { turn, use } = toolUser(stage);
  const data = pdfOf({ drawing: SCAN });
  const images = async () => everythingIn(await turn()).split("data:image/").length - 1;
  const look = async (name: string, args: object) => {
    const [script, answers] = [stage.agent, [{ toolCalls: [{ name, args }] }, `Seen with ${name}.`]];
    stage.agent = (request) => answers.shift() ?? script(request);
    await stage.ask("Look", `Seen with ${name}.`);
  };
  stage.project.write("data/work/scan.pdf", data);
  expect(await use("read", { path: "scan.pdf" })).toMatch(/is a scan.*read \{"path":"scan.pdf","picture":1\}.*"page"/s);
  expect(await use("read", { path: "scan.pdf", page: 2 })).toContain("its last page is 1");
  await look("read", { path: "scan.pdf", page: 1 });
  expect(await images()).toBe(1);

  const { text } = await turn("", { files: [{ name: "scan.pdf", data }] });
  await look("attachment_read", JSON.parse(/attachment_read (\{.*\})/.exec(text)[1]));
  expect(await images()).toBe(2);
});

test("unzip unpacks inside its folder only, and replaces nothing unless told to", async () => {
  const { run, put, workDir } = await startShell("virtual");
  put("data/work/a.zip", zipSync({ "logs/día.txt": strToU8("Größe"), "../escaped": strToU8("out") }));
  expect(await run("unzip -l a.zip")).toMatch(/7 {2}logs\/día\.txt/);
  expect(await run("unzip -p a.zip '*.txt'")).toBe("Größe");
  expect(await run("unzip -q a.zip -d out; cat out/logs/día.txt")).toMatch(/escaped leads outside.*\nGröße$/);
  expect(readdirSync(workDir).sort()).toEqual(["a.zip", "out"]);
  expect(await run("echo mine > out/logs/día.txt; unzip a.zip -d out; cat out/logs/*")).toMatch(/was kept.*\nmine$/s);
  expect(await run("unzip -oq a.zip 'logs/*' -d out; cat out/logs/*")).toBe("Größe");
});
