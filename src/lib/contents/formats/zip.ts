// Office files are zips, so what is inside tells them apart.
import { Archive } from "../../files/archive.ts";
import { count } from "../../text/words.ts";
import {
  bytesOf,
  type Contents,
  type Format,
  locked,
  type Pictures,
  type ReadInner,
  type Source,
  unreadable,
} from "./format.ts";

const MOST_LISTED = 5000;
const APPLE = /^([^/]+\.(key|pages|numbers)\/)?(Index\/Document\.iwa|Index\.zip|index\.apxl)$/;

export async function read(source: Source, pictures: Pictures, readInner: ReadInner): Promise<Contents> {
  const archive = new Archive(await bytesOf(source));
  const format = await formatIn(archive, source.name);
  return format ? format.read(source, pictures, readInner) : { kind: "text", text: listing(archive) };
}

async function formatIn(archive: Archive, name: string): Promise<Format | undefined> {
  const has = (pattern: RegExp): boolean => archive.entries.some((entry) => pattern.test(entry.name));
  const type = archive.text("mimetype");
  if (type && archive.text("META-INF/manifest.xml").includes("encryption-data")) throw locked();
  if (has(/^xl\/workbook\.(xml|bin)$/) || type.includes("opendocument.spreadsheet")) return import("./sheets.ts");
  if (archive.has("ppt/presentation.xml")) return import("./pptx.ts");
  if (has(/^word\/document\d*\.xml$/)) return import("./docx.ts");
  if (/opendocument\.(text|presentation|graphics)/.test(type)) return import("./odf.ts");
  if (type.includes("epub") || (/\.epub$/i.test(name) && archive.has("META-INF/container.xml")))
    return import("./epub.ts");
  if (/\.(key|pages|numbers)$/i.test(name) || (has(APPLE) && !/\.zip$/i.test(name))) {
    throw new Error(
      "Apple's formats cannot be read; in Pages, Numbers or Keynote, choose File > Export To, then PDF, Word, Excel or PowerPoint",
    );
  }
  if (type.includes("opendocument") || has(/^visio\/document\.xml$|^[^/]+\.fdseq$/))
    throw unreadable("this kind of document");
  return undefined;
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
