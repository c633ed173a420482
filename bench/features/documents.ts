// Documents of any length, shaped like those that office programs write.
import { readFileSync } from "node:fs";
import { type BookType, utils, write } from "@e965/xlsx";
import { strFromU8, strToU8, unzipSync, zipSync } from "fflate";
import { book, outlookMessage } from "../../test/support/documents.ts";
import { pdf as pdfOfLines } from "../../test/support/samples.ts";
import type { Texts } from "./texts.ts";

export const fixture = (name: string) => readFileSync(new URL(`../../test/fixtures/office/${name}`, import.meta.url));

const SLIDE = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/slide";

const many = <T>(count: number, make: (index: number) => T) => Array.from({ length: count }, (_, n) => make(n));

export function pdf(texts: Texts, pages: number): Buffer {
  return pdfOfLines(...many(pages, () => many(45, () => texts.words(12)).join(") Tj 0 -14 Td (")));
}

export function sheet(texts: Texts, rows: number, bookType: BookType): Buffer {
  const book = utils.book_new(utils.aoa_to_sheet(texts.rows(rows), { dense: true }), "Orders");
  return write(book, { type: "buffer", bookType, bookSST: true, compression: true });
}

export function zip(texts: Texts, files: number): Buffer {
  return zipped(Object.fromEntries(many(files, (n) => [`project/${n % 40}/${n}.txt`, texts.prose(2000)])));
}

export function docx(texts: Texts, pages: number): Buffer {
  const run = () =>
    `<w:r><w:rPr><w:sz w:val="22"/><w:lang w:val="en-GB"/></w:rPr><w:t xml:space="preserve">${texts.sentence()} </w:t></w:r>`;
  const paragraph = () => `<w:p><w:pPr><w:pStyle w:val="Normal"/></w:pPr>${many(5, run).join("")}</w:p>`;
  const parts = partsOf("survey.docx");
  const body = many(8 * pages, paragraph).join("");
  return zipped({ ...parts, "word/document.xml": parts["word/document.xml"].replace("<w:body>", `$&${body}`) });
}

export function odt(texts: Texts, pages: number): Buffer {
  const span = () => `<text:span text:style-name="T1">${texts.sentence()} </text:span>`;
  const body = many(8 * pages, () => `<text:p text:style-name="P1">${many(5, span).join("")}</text:p>`).join("");
  const parts = partsOf("survey.odt");
  return zipped({ ...parts, "content.xml": parts["content.xml"].replace("</office:text>", `${body}$&`) });
}

export function odp(texts: Texts, slides: number): Buffer {
  const parts = partsOf("launch.odp");
  const content = parts["content.xml"].replace(/<draw:page .*?<\/draw:page>/s, (slide) =>
    many(slides, () => slide.replaceAll("</text:p>", () => ` ${texts.prose(200)}</text:p>`)).join(""),
  );
  return zipped({ ...parts, "content.xml": content });
}

export function pptx(texts: Texts, slides: number): Buffer {
  const parts = partsOf("launch.pptx");
  const add = (path: string, end: string, more: string) => (parts[path] = parts[path].replace(end, more + end));
  for (let n = 1000; n < 1000 + slides; n++) {
    const slide = parts["ppt/slides/slide1.xml"].replaceAll("</a:t>", () => ` ${texts.prose(200)}</a:t>`);
    parts[`ppt/slides/slide${n}.xml`] = slide;
    parts[`ppt/slides/_rels/slide${n}.xml.rels`] = parts["ppt/slides/_rels/slide1.xml.rels"];
    add("ppt/presentation.xml", "</p:sldIdLst>", `<p:sldId id="${n}" r:id="rId${n}"/>`);
    const relation = `<Relationship Id="rId${n}" Type="${SLIDE}" Target="slides/slide${n}.xml"/>`;
    add("ppt/_rels/presentation.xml.rels", "</Relationships>", relation);
  }
  return zipped(parts);
}

export function rtf(texts: Texts, pages: number): string {
  return `{\\rtf1\\ansi ${many(8 * pages, () => `\\pard{\\fs22 ${texts.prose(375)}}\\par\n`).join("")}}`;
}

export function epub(texts: Texts, chapters: number): Buffer {
  return book(...many(chapters, () => many(80, () => `<p>${texts.prose(375)}</p>`).join("")));
}

export function eml(texts: Texts, pages: number): string {
  const attached = docx(texts, pages).toString("base64").replace(/.{76}/g, "$&\n");
  return [
    "Subject: Survey\nContent-Type: multipart/mixed; boundary=part\n",
    `Content-Type: text/html\n\n<p>${texts.prose(2000)}</p>`,
    `Content-Disposition: attachment; filename=survey.docx\nContent-Type: application/zip\nContent-Transfer-Encoding: base64\n\n${attached}\n--part--\n`,
  ].join("\n--part\n");
}

export function msg(texts: Texts, pages: number): Buffer {
  return outlookMessage({ subject: "Survey", body: texts.prose(2000), name: "survey.docx", data: docx(texts, pages) });
}

function partsOf(name: string): Record<string, string> {
  return Object.fromEntries(Object.entries(unzipSync(fixture(name))).map(([path, bytes]) => [path, strFromU8(bytes)]));
}

function zipped(parts: Record<string, string>): Buffer {
  return Buffer.from(zipSync(Object.fromEntries(Object.entries(parts).map(([path, text]) => [path, strToU8(text)]))));
}
