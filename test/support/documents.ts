// Small documents, built here so that each holds only what its test is about.
import { CFB } from "@e965/xlsx";
import { strToU8, zipSync } from "fflate";

export function zipOf(files: Record<string, string | Uint8Array>): Buffer {
  const entries = Object.entries(files).map(([name, data]) => [name, typeof data === "string" ? strToU8(data) : data]);
  return Buffer.from(zipSync(Object.fromEntries(entries)));
}

export function compoundOf(streams: Record<string, Uint8Array>): Buffer {
  const file = CFB.utils.cfb_new();
  for (const [path, data] of Object.entries(streams)) CFB.utils.cfb_add(file, path, data);
  return Buffer.from(CFB.write(file, { type: "buffer" }));
}

/** With one attachment. */
export function outlookMessage(mail: { subject: string; body: string; name: string; data: Uint8Array }): Buffer {
  const text = (value: string) => Buffer.from(value, "utf16le");
  return compoundOf({
    "__properties_version1.0": Buffer.alloc(32),
    "__substg1.0_0037001F": text(mail.subject),
    "__substg1.0_0C1A001F": text("Harbour office"),
    "__substg1.0_1000001F": text(mail.body),
    "__attach_version1.0_#00000000/__substg1.0_3707001F": text(mail.name),
    "__attach_version1.0_#00000000/__substg1.0_37010102": mail.data,
  });
}

/** An EPUB, from each chapter's HTML. */
export function book(...chapters: string[]): Buffer {
  const each = (write: (index: number) => string) => chapters.map((_, index) => write(index)).join("");
  const items = each((n) => `<item id="c${n}" href="c${n}.xhtml" media-type="application/xhtml+xml"/>`);
  return zipOf({
    mimetype: "application/epub+zip",
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="book.opf"/></rootfiles></container>',
    "book.opf": `<package><manifest>${items}</manifest><spine>${each((n) => `<itemref idref="c${n}"/>`)}</spine></package>`,
    ...Object.fromEntries(chapters.map((html, n) => [`c${n}.xhtml`, `<html><body>${html}</body></html>`])),
  });
}

/** Draws a red picture of one pixel over the lower half of the page. */
export const SCAN = "q 612 0 0 396 0 0 cm BI /W 1 /H 1 /CS /RGB /BPC 8 /F /AHx ID ff0000> EI Q";

/** /F1 is Helvetica, and /F2 a Japanese font that the file only names. An annotation is the inside of its dictionary. */
export function pdfOf(...pages: { drawing: string; annotations?: string[] }[]): Buffer {
  const japanese = `/Subtype /CIDFontType0 /BaseFont /HeiseiMin-W3 /FontDescriptor << /FontName /HeiseiMin-W3 /Flags 6 >> /CIDSystemInfo << /Registry (Adobe) /Ordering (Japan1) /Supplement 2 >>`;
  const fonts = `/F1 << /Type /Font /Subtype /Type1 /BaseFont /Helvetica >> /F2 << /Type /Font /Subtype /Type0 /BaseFont /HeiseiMin-W3 /Encoding /UniJIS-UCS2-H /DescendantFonts [<< /Type /Font ${japanese} >>] >>`;
  const objects = ["", ""];
  const add = (object: string) => `${objects.push(object)} 0 R`;
  const fields: string[] = [];
  const kids = pages.map(({ drawing, annotations = [] }) => {
    const notes = annotations.map((annotation) => add(`<< /Type /Annot ${annotation} >>`));
    fields.push(...notes.filter((_, index) => annotations[index].includes("/Widget")));
    const contents = add(`<< /Length ${drawing.length} >>\nstream\n${drawing}\nendstream`);
    const settings = `/MediaBox [0 0 612 792] /Resources << /Font << ${fonts} >> >> /Annots [${notes.join(" ")}]`;
    return add(`<< /Type /Page /Parent 2 0 R ${settings} /Contents ${contents} >>`);
  });
  objects[0] = `<< /Type /Catalog /Pages 2 0 R /AcroForm << /Fields [${fields.join(" ")}] >> >>`;
  objects[1] = `<< /Type /Pages /Kids [${kids.join(" ")}] /Count ${kids.length} >>`;
  // Readers rebuild the table of objects that this leaves out.
  const body = objects.map((object, index) => `${index + 1} 0 obj\n${object}\nendobj\n`).join("");
  return Buffer.from(`%PDF-1.4\n${body}trailer\n<< /Root 1 0 R >>\n%%EOF\n`);
}
