// PDFium goes through every page, which is quick. officeparser then finds their headings, columns and tables.
import type { OfficeParserAST } from "officeparser";
import { SECOND } from "../../time.ts";
import { bytesOf, type Contents, type Pictures, pastLimit, type Source } from "./format.ts";
import { Markdown, type Node } from "./markup/markdown.ts";
import { joined, note } from "./markup/marks.ts";
import { hasStrayText, joinColumns, runsOf } from "./pdf-layout.ts";
import { type Finding, type Survey, survey } from "./pdf-survey.ts";
import { showPage, withDocument } from "./pdfium.ts";

const MOST_PAGES = 5000;
const MOST_ON_A_PAGE = 500_000;
/** Layout takes several times as long as bare text, and memory for all the pages that it is given at once. */
const LAYOUT = { pages: 500, atOnce: 25, objectsAtOnce: 30_000, work: 15 * SECOND };
/** How far off its line text may stand, as a share of its size. On most pages this would join lines that are two. */
const LOOSE_LINES = 0.85;
const WITHOUT_LAYOUT = "bare lines, without columns or marks for raised text";

interface Page extends Survey {
  number: number;
}

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const began = process.cpuUsage();
  const bytes = await bytesOf(source);
  if (source.page) return showPage(bytes, source.page);
  const { pages, files } = await surveyOf(bytes);
  for (const page of pages)
    markPictures(page, (about) => pictures.markDrawn(about, () => showPage(bytes, page.number)));
  if (pictures.isFound()) return { kind: "text", text: "" };

  const markdown = new Markdown(pictures);
  const texts: string[] = [];
  let form: string[] | undefined;
  for (const batch of batchesOf(pages.slice(0, LAYOUT.pages))) {
    const { user, system } = process.cpuUsage(began);
    if ((user + system) / 1000 > LAYOUT.work) break;
    const tree = await layOut(bytes, batch);
    form ??= tree && formOf(tree);
    const strayed = batch.filter((page) => hasStrayText(blocksOf(tree, page) ?? []));
    const looser = strayed.length > 0 ? await layOut(bytes, strayed, LOOSE_LINES) : undefined;
    for (const page of batch) {
      const second = blocksOf(looser, page);
      const blocks = second && !hasStrayText(second) ? second : blocksOf(tree, page);
      texts.push(pageText(page, laidOut(page, blocks ?? [], markdown)));
    }
  }
  const rest = pages.slice(texts.length).map((page, index) => {
    const notice = index === 0 ? note(`From here on, this long file is given as ${WITHOUT_LAYOUT}`) : "";
    return pageText(page, joined([notice, bare(page)]));
  });
  const attached = files.map((name) => note("Attached file, not read", name));
  return { kind: "text", text: joined([...texts, ...rest, ...(form ?? []), ...attached]) };
}

function surveyOf(bytes: Uint8Array): Promise<{ pages: Page[]; files: string[] }> {
  return withDocument(bytes, (pdfium, document) => {
    const length = pdfium.call("FPDF_GetPageCount", document);
    if (length > MOST_PAGES) throw pastLimit(length, MOST_PAGES, "pages", "send it in parts");
    const pages = Array.from({ length }, (_, index) => {
      const page = { ...survey(pdfium, document, index), number: index + 1 };
      checkLength(page, page.text);
      return page;
    });
    const files = Array.from({ length: pdfium.call("FPDFDoc_GetAttachmentCount", document) }, (_, index) =>
      pdfium.string("FPDFAttachment_GetName", pdfium.call("FPDFDoc_GetAttachment", document, index)),
    );
    return { pages, files };
  });
}

function checkLength({ number }: Page, text: string): void {
  if (text.length <= MOST_ON_A_PAGE) return;
  throw new Error(
    `page ${number} has more than the limit of ${MOST_ON_A_PAGE.toLocaleString("en")} characters; send it as text`,
  );
}

/** A picture is shown with its whole page. */
function markPictures(page: Page, mark: (about?: string) => string): void {
  if (!page.text.trim() && page.objects > 0) {
    const others = page.findings.filter(({ kind }) => kind !== "picture");
    page.findings = [{ top: 0, kind: "note", text: mark("this page is a scan or a drawing, with no text") }, ...others];
  }
  for (const finding of page.findings) if (finding.kind === "picture") finding.text = mark();
}

function batchesOf(pages: Page[]): Page[][] {
  const batches: Page[][] = [];
  for (const page of pages) {
    const last = batches.at(-1) ?? [];
    const objects = last.reduce((sum, each) => sum + each.objects, page.objects);
    if (last.length > 0 && last.length < LAYOUT.atOnce && objects <= LAYOUT.objectsAtOnce) last.push(page);
    else batches.push([page]);
  }
  return batches;
}

/** Pages that it fails on, such as a map, are left with their bare lines. */
async function layOut(
  bytes: Uint8Array,
  pages: Page[],
  lineToleranceFactor?: number,
): Promise<OfficeParserAST | undefined> {
  if (pages.some(({ objects }) => objects > LAYOUT.objectsAtOnce)) return undefined;
  const { parse } = await import("./office.ts");
  return parse(bytes, "pdf", {
    extractAttachments: false,
    ignorePageGeometry: false,
    pdfParserConfig: {
      pageRange: pages.map(({ number }) => number).join(),
      // A process of its own would escape the helper's limits.
      separateProcess: false,
      keepHeadersAndFootersInPages: true,
      mergeHyphenatedWords: false,
      extractTextColor: false,
      ...(lineToleranceFactor && { lineToleranceFactor }),
    },
  }).catch(() => undefined);
}

function blocksOf(tree: OfficeParserAST | undefined, { number }: Page): Node[] | undefined {
  return tree?.content.find((node) => node.type === "page" && node.metadata?.pageNumber === number)?.children;
}

function pageText(page: Page, text: string): string {
  checkLength(page, text);
  return `[Page ${page.number}]\n${text.trimEnd() || note("Empty page")}`;
}

function asNote({ kind, text }: Finding): string {
  return kind === "struck" ? note("Struck out", text) : text;
}

function bare({ text, findings }: Page): string {
  return joined([text, ...findings.map(asNote)]);
}

function laidOut(page: Page, blocks: Node[], markdown: Markdown): string {
  const runs = blocks.flatMap(runsOf);
  // officeparser lacks the tables for some fonts that a file only names, and gives up at limits of its own.
  if (signsOf(markdown.blocks(blocks)).length < 0.9 * signsOf(page.text).length)
    return joined([note(`This page is given as ${WITHOUT_LAYOUT}`), bare(page)]);
  // Text that is printed over itself, to look bold, comes once for each time.
  for (const run of runs) {
    run.text = run.text?.replace(/^(.{8,200}?)\1+$/, (all, once: string) =>
      signsOf(page.text).includes(signsOf(all)) ? all : once,
    );
  }
  for (const block of blocks) if (block.type === "table") joinColumns(block);
  const placed = [...blocks];
  for (const finding of page.findings) {
    if (finding.kind === "struck" && strikeIn(runs, finding)) continue;
    const next = placed.findIndex(({ bounds }) => bounds && bounds.y > finding.top);
    placed.splice(next < 0 ? placed.length : next, 0, { type: "paragraph", text: asNote(finding) });
  }
  return markdown.blocks(placed.map(withLines));
}

function signsOf(text: string): string {
  return text.replace(/[^\p{L}\p{N}]/gu, "");
}

/** Marks the words in place, unless their line has them twice. */
function strikeIn(runs: Node[], { top, text }: Finding): boolean {
  const [run, ...others] = runs.filter(
    ({ bounds, text: own }) => bounds && top >= bounds.y && top <= bounds.y + bounds.height && own?.includes(text),
  );
  const parts = run?.text?.split(text);
  if (!run || others.length > 0 || parts?.length !== 2) return false;
  run.text = parts.join(`~~${text}~~`);
  return true;
}

/** officeparser joins a paragraph's lines, which would run an address or a column of figures together. */
function withLines(node: Node): Node {
  const children = node.children?.flatMap((child, index, all): Node[] => {
    const before = all[index - 1];
    if (child.type !== "text" || before?.type !== "text") return [withLines(child)];
    const [above, own] = [before.bounds, child.bounds];
    const isShifted = child.formatting?.subscript || before.formatting?.superscript;
    if (above && own && own.y > above.y + 0.7 * above.height && !(isShifted && own.x >= above.x + above.width - 1)) {
      before.text = before.text?.trimEnd();
      return [{ type: "break" }, child];
    }
    // It only estimates where a link begins and ends, so a word that this cuts goes into the link whole.
    const [, start = "", end = ""] = /([a-z\d]+)\0([a-z\d]+)/i.exec(`${before.text?.slice(-40)}\0${child.text}`) ?? [];
    if (start && child.metadata?.link && !before.metadata?.link) {
      [before.text, child.text] = [before.text?.slice(0, -start.length), start + child.text];
    } else if (start && before.metadata?.link && !child.metadata?.link) {
      [before.text, child.text] = [before.text + end, child.text?.slice(end.length)];
    }
    return [child];
  });
  return children ? { ...node, children } : node;
}

/** On the page, a value may stand apart from its label. */
function formOf({ metadata: { nativeProperties = {} } }: OfficeParserAST): string[] {
  const fields: Record<string, { value?: unknown; type?: string }> = nativeProperties.formFields ?? {};
  const filled = Object.entries(fields).flatMap(([name, { value, type }]) =>
    value && type !== "button" && String(value).trim() ? note(`Form field ${name}`, String(value)) : [],
  );
  const isXfaOnly = nativeProperties.IsXFAPresent && Object.keys(fields).length === 0;
  return [filled.join("\n"), isXfaOnly ? note("Its XFA form is not read. Print it to PDF from Adobe Reader") : ""];
}
