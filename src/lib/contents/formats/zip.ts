// Office files are zips, so what is inside tells them apart.
import { readFile } from "node:fs/promises";
import { Archive } from "../../files/archive.ts";
import { count } from "../../text/words.ts";
import type { Contents, Source } from "./format.ts";

const MOST_LISTED = 5000;

export async function read(source: Source): Promise<Contents> {
  const archive = new Archive(await readFile(source.path));
  const openDocument = /opendocument\.(\w+)/.exec(archive.text("mimetype"))?.[1];
  if (archive.has("xl/workbook.xml") || archive.has("xl/workbook.bin") || openDocument === "spreadsheet") {
    archive.checkSize();
    return (await import("./sheets.ts")).read(source);
  }
  let text: string;
  if (archive.has("ppt/presentation.xml")) text = (await import("./office/slides.ts")).slidesText(archive);
  else if (archive.entries.some(({ name }) => /^word\/document\d*\.xml$/.test(name))) {
    text = (await import("./office/word.ts")).wordText(archive);
  } else if (openDocument) text = (await import("./office/open-document.ts")).openDocumentText(archive);
  else return { kind: "text", text: listing(archive) };
  if (!text.trim()) throw new Error("the document holds no text; send its pictures as images");
  return { kind: "text", text };
}

function listing({ entries }: Archive): string {
  const files = entries.filter(({ name }) => !name.endsWith("/"));
  const lines = files.slice(0, MOST_LISTED).map(({ name, size }) => `${name} (${count(size, "byte")})`);
  const shown = files.length > MOST_LISTED ? `, of which the first ${MOST_LISTED} are listed` : "";
  return [
    `A zip archive of ${count(files.length, "file")}${shown}. In the workspace, unzip unpacks it.`,
    ...lines,
  ].join("\n");
}
