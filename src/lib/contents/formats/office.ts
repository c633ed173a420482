// officeparser reads the documents. The module of each format first spells out, as plain text, what it would lose.
import { strToU8, zipSync } from "fflate";
import { type OfficeParserAST, type OfficeParserConfig, parseOffice, type SupportedFileType } from "officeparser";
import type { Archive } from "../../files/archive.ts";
import { damaged, locked, type Pictures, type Text } from "./format.ts";
import { Markdown } from "./markup/markdown.ts";
import { joined } from "./markup/marks.ts";
import { childrenOf, type Element, type Node, xmlOf } from "./markup/xml.ts";

/** officeparser takes about 2 kB of memory for each element. */
const MOST_ELEMENTS = 20_000;
/** What may be cut in two, from the outside in. */
const DIVISIBLE =
  /^(|w:(document|body|tbl|sdt|sdtContent)|office:(document-content|body|text)|text:section|table:table)$/;
/** What each piece needs. */
const SHARED = /^office:(automatic-styles|font-face-decls|forms)$/;
const NOT_XML = /(?<!\.(xml|rels))$/;
const EMBEDDED_TEXT = /\.(x?html?|mht(ml)?|rtf|txt|docx)$|^mimetype$/i;

export async function parse(
  bytes: Uint8Array,
  fileType: SupportedFileType,
  config: OfficeParserConfig = {},
): Promise<OfficeParserAST> {
  try {
    return await parseOffice(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length), {
      fileType,
      allowRemoteAssets: false,
      // Without this, pictures and charts leave no trace.
      extractAttachments: true,
      ignoreInternalLinks: true,
      ignorePageGeometry: true,
      ignoreSlideMasters: true,
      // The helper's limits are the only ones.
      decompressionLimits: { maxZipEntries: 2 ** 16 },
      ...config,
    });
  } catch (cause) {
    throw /password/i.test(String(cause)) ? locked(cause) : damaged(cause);
  }
}

export function asContents(text: string): Text {
  if (!text.trim()) throw new Error("the document is empty; check that it is the right file");
  return { kind: "text", text };
}

/**
 * The text of a zipped document, with `mended` in place of those parts. A long `main` part is read in pieces.
 * Pictures stay in the archive until one is asked for.
 */
export async function readParts(
  archive: Archive,
  fileType: SupportedFileType,
  pictures: Pictures,
  { mended, main }: { mended: Map<string, Element>; main?: string },
): Promise<Text> {
  const isRead = (name: string): boolean => !NOT_XML.test(name) || EMBEDDED_TEXT.test(name);
  const files = archive.unpack(({ name }) => isRead(name) && !mended.has(name));
  for (const { name } of archive.entries) files[name] ??= new Uint8Array();
  for (const [path, part] of mended) if (path !== main) files[path] = strToU8(xmlOf(part));
  const markdown = new Markdown(pictures, (picture) =>
    archive.bytes(archive.entries.find(({ name }) => `/${name}`.endsWith(`/${picture}`))?.name ?? ""),
  );
  const whole = main && mended.get(main);
  const texts: string[] = [];
  for (const piece of whole ? piecesOf(whole) : [undefined]) {
    if (main && piece) files[main] = strToU8(xmlOf(piece));
    texts.push(markdown.body(await parse(zipSync(files, { level: 0 }), fileType)));
  }
  return asContents(joined([...texts, markdown.margins()]));
}

function sizeOf(node: Node): number {
  return typeof node === "string" ? 0 : node.children.reduce((sum, each) => sum + sizeOf(each), 1);
}

function piecesOf(whole: Element): Element[] {
  if (!DIVISIBLE.test(whole.name) || sizeOf(whole) <= MOST_ELEMENTS) return [whole];
  const shared = childrenOf(whole).filter(({ name }) => SHARED.test(name));
  const pieces: Element[] = [];
  let room = 0;
  for (const own of childrenOf(whole).filter((each) => !shared.includes(each))) {
    for (const [index, part] of piecesOf(own).entries()) {
      const size = sizeOf(part);
      if (size > room || index > 0) {
        pieces.push({ ...whole, children: [...shared] });
        room = MOST_ELEMENTS;
      }
      pieces.at(-1)?.children.push(part);
      room -= size;
    }
  }
  return pieces;
}

/** The text of a document that needs no parts mended. */
export async function textOfWhole(bytes: Uint8Array, type: SupportedFileType, pictures: Pictures): Promise<string> {
  const markdown = new Markdown(pictures);
  return joined([markdown.body(await parse(bytes, type)), markdown.margins()]);
}
