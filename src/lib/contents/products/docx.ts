import {
  Document,
  ExternalHyperlink,
  Footer,
  HeadingLevel,
  ImageRun,
  type INumberingOptions,
  type IParagraphOptions,
  Packer,
  PageNumber,
  Paragraph,
  type ParagraphChild,
  Table,
  TableCell,
  TableRow,
  TextRun,
} from "docx";
import { type Block, RTL_LETTER, type Run, type Text } from "./markdown.ts";
import { type Fitted, fitTable, PADDING } from "./measure.ts";
import type { Product } from "./product.ts";
import { COLOURS, fit, type Report, reportOf } from "./report.ts";

const HEADINGS = [1, 2, 3, 4, 5, 6].map((level) => HeadingLevel[`HEADING_${level}` as keyof typeof HeadingLevel]);
/** In points. Word counts lengths in twentieths of one, letters in halves and pictures in pixels. */
const PAGE = { width: 451, height: 620 };
const INDENT = 24;
const TWIPS = 20;
const PIXELS = 96 / 72;
const DEEPEST = 8;
const LINE = { style: "single", size: 4, color: COLOURS.line } as const;
/** From one right-to-left letter to the last before a letter of another script. */
const RTL_STRETCH = new RegExp(`(${RTL_LETTER.source}(?:${RTL_LETTER.source}|[^\\p{L}\\d])*)`, "u");

/** One numbering for each list, so that each counts by itself. */
type Numberings = Map<object, INumberingOptions["config"][number]>;

/** Markdown as a Word document. */
export async function make(input: Buffer): Promise<Product> {
  const report = reportOf(input);
  const numberings: Numberings = new Map();
  const children = report.blocks.flatMap((block) => contentOf(block, report, numberings));
  const spacing = { before: 240, after: 120 };
  const headings = [36, 28, 24, 22, 22, 22].map((size, index) => [
    `heading${index + 1}`,
    { run: { size, bold: true, color: COLOURS.heading }, paragraph: { spacing, keepNext: true, outlineLevel: index } },
  ]);
  const run = { font: "Calibri", size: 22, language: report.language ? { eastAsia: report.language } : undefined };
  const pageNumber = new TextRun({ children: [PageNumber.CURRENT], size: 18, color: COLOURS.dim });
  const footer = new Footer({ children: [new Paragraph({ alignment: "center", children: [pageNumber] })] });
  const document = new Document({
    creator: "Roundtable",
    title: report.title,
    styles: { default: { document: { run, paragraph: { spacing: { after: 120 } } }, ...Object.fromEntries(headings) } },
    numbering: { config: [...numberings.values()] },
    sections: [{ children, footers: { default: footer } }],
  });
  return { kind: "product", bytes: await Packer.toBuffer(document), warnings: report.warnings };
}

function contentOf(block: Block, report: Report, numberings: Numberings): (Paragraph | Table)[] {
  if (block.kind === "rule") return [new Paragraph({ thematicBreak: true })];
  if (block.kind === "table")
    return fitTable(block, PAGE.width, [11, 10, 9, 8]).flatMap((part) => [tableOf(part, report), new Paragraph({})]);
  const { kind, runs, depth, isQuote, rtl, level = 1 } = block;
  const indent = Math.min(depth, DEEPEST) * INDENT;
  const children = childrenOf(runs, report, PAGE.width - indent);
  const paragraph = (options: IParagraphOptions): Paragraph =>
    new Paragraph({
      children,
      bidirectional: rtl || undefined,
      indent: block.item ? undefined : { left: indent * TWIPS },
      border: isQuote ? { [rtl ? "right" : "left"]: { ...LINE, size: 18, space: 8 } } : undefined,
      ...options,
    });
  if (kind === "heading") return [paragraph({ heading: HEADINGS[level - 1] })];
  if (kind === "code") return [paragraph({ shading: { fill: COLOURS.code } })];
  if (kind === "text") return [paragraph(numberingOf(block, numberings))];
  const text = runs[0]?.text;
  const figure = paragraph({ alignment: "center", keepNext: Boolean(text) });
  if (!text) return [figure];
  return [figure, paragraph({ alignment: "center", children: childrenOf([{ text, italic: true }], report, 0, 9) })];
}

function numberingOf({ item, depth }: Text, numberings: Numberings): IParagraphOptions {
  if (!item) return {};
  const level = Math.min(depth - 1, DEEPEST);
  const numbering = numberings.get(item.list) ?? {
    reference: `list-${numberings.size}`,
    levels: Array.from({ length: level + 1 }, (_, each) => ({
      level: each,
      format: item.number === undefined ? ("bullet" as const) : ("decimal" as const),
      text: item.number === undefined ? "•" : `%${each + 1}.`,
      start: item.number ?? 1,
      style: { paragraph: { indent: { left: (each + 1) * INDENT * TWIPS, hanging: 360 } } },
    })),
  };
  numberings.set(item.list, numbering);
  return { numbering: { reference: numbering.reference, level }, spacing: { after: 60 } };
}

function tableOf({ rows, aligns, widths, size, rtl }: Fitted, report: Report): Table {
  const columnWidths = widths.map((width) => Math.floor(width * TWIPS));
  const cellOf = (runs: Run[], column: number, isHeader: boolean): TableCell => {
    const align = aligns[column] ?? undefined;
    // In a right-to-left paragraph, Word's left is the page's right.
    const alignment = rtl && align && align !== "center" ? ({ left: "right", right: "left" } as const)[align] : align;
    const children = childrenOf(runs, report, (widths[column] ?? 0) - 2 * PADDING, size);
    return new TableCell({
      children: [new Paragraph({ alignment, bidirectional: rtl || undefined, spacing: { after: 0 }, children })],
      shading: isHeader ? { fill: COLOURS.header } : undefined,
    });
  };
  return new Table({
    width: { size: columnWidths.reduce((sum, width) => sum + width), type: "dxa" },
    columnWidths,
    layout: "fixed",
    visuallyRightToLeft: rtl || undefined,
    borders: { top: LINE, bottom: LINE, left: LINE, right: LINE, insideHorizontal: LINE, insideVertical: LINE },
    margins: { top: 50, bottom: 50, left: PADDING * TWIPS, right: PADDING * TWIPS },
    rows: rows.map((cells, index) => {
      const children = cells.map((runs, column) => cellOf(runs, column, index === 0));
      return new TableRow({ children, tableHeader: index === 0 || undefined });
    }),
  });
}

function childrenOf(runs: Run[], report: Report, width: number, size?: number): ParagraphChild[] {
  return runs.flatMap((run): ParagraphChild[] => {
    const children = run.picture ? [imageOf(run.picture, run.text, report, width)] : textRunsOf(run, size);
    return run.link ? [new ExternalHyperlink({ link: run.link, children })] : children;
  });
}

function imageOf(source: string, description: string, report: Report, room: number): ImageRun {
  const picture = report.pictureAt(source);
  const { width, height } = fit(picture, { ...PAGE, width: room });
  const transformation = { width: width * PIXELS, height: height * PIXELS };
  return new ImageRun({
    type: picture.type,
    data: picture.bytes,
    transformation,
    altText: { name: picture.name, description },
  });
}

function textRunsOf({ text, bold, italic, struck, code, link }: Run, size = code ? 9.5 : undefined): TextRun[] {
  const style = {
    ...{ bold, italics: italic, strike: struck, size: size && 2 * size },
    ...(code && { font: "Consolas" }),
    ...(link && { style: "Hyperlink" }),
  };
  // Word orders words from right to left only in a run that is marked so.
  return text
    .split("\n")
    .flatMap((line, index) => [
      ...(index > 0 ? [new TextRun({ break: 1 })] : []),
      ...line
        .split(RTL_STRETCH)
        .flatMap((part, at) =>
          part ? new TextRun({ ...style, text: part, rightToLeft: at % 2 === 1 || undefined }) : [],
        ),
    ]);
}
