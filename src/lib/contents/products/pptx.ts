// Written by hand, since the libraries lose a table's alignment, the direction of text, or the text of mixed bullets.
import { escapeUTF8 } from "entities";
import type { Align, Run } from "./markdown.ts";
import { PADDING } from "./measure.ts";
import { emu, frameOf, LAYOUT, packageOf, type Relation, SCHEMAS, type SlidePart, textShape } from "./pptx-package.ts";
import type { Product } from "./product.ts";
import { COLOURS, reportOf } from "./report.ts";
import {
  DEEPEST,
  GAP,
  INDENT,
  LINE_HEIGHT,
  layOut,
  type Paragraph,
  type Shape,
  SLIDE,
  type Slide,
  TITLE,
} from "./slides.ts";

/** What the parts of one slide share. */
interface Context {
  language?: string;
  /** Gives the id by which the slide refers to a link or a picture. */
  relate(...relation: Relation): string;
}

const ALIGNS = { left: "l", center: "ctr", right: "r" };
/** PowerPoint counts no further. */
const LAST_NUMBER = 32_767;

/** Markdown as slides. */
export async function make(input: Buffer): Promise<Product> {
  const report = reportOf(input);
  const slides = layOut(report).map((slide) => slideOf(slide, report.language));
  return { kind: "product", bytes: packageOf(slides, report), warnings: report.warnings };
}

function slideOf({ title, shapes }: Slide, language?: string): SlidePart {
  const relations = [LAYOUT];
  const context: Context = { language, relate: (...relation) => `rId${relations.push(relation)}` };
  const body = shapes.find((shape) => shape.kind === "text" && shape.paragraphs[0]?.kind === "text");
  const xml = shapes.map((shape, index) => shapeOf(shape, index + 3, shape === body, context));
  if (title) {
    // A title with nothing under it opens the talk, or a part of it.
    const isAlone = shapes.length === 0;
    const box = isAlone ? { ...TITLE, y: SLIDE.height / 4, height: SLIDE.height / 2 } : TITLE;
    const text = isAlone
      ? paragraphOf({ ...title, size: 1.4 * title.size }, context, 0, "center")
      : paragraphOf(title, context);
    xml.unshift(textShape(2, box, 'type="title"', text));
  }
  return { shapes: xml.join(""), relations };
}

function shapeOf(shape: Shape, id: number, isBody: boolean, context: Context): string {
  if (shape.kind === "table") return tableOf(shape, id, context);
  if (shape.kind === "picture") {
    const { picture, run, box } = shape;
    const link = run.link ? `<a:hlinkClick r:id="${context.relate("hyperlink", run.link)}"/>` : "";
    const names = `<p:cNvPr id="${id}" name="${picture.name}" descr="${escapeUTF8(run.text)}">${link}</p:cNvPr>`;
    const image = `<a:blip r:embed="${context.relate("image", `../media/${picture.name}`)}"/><a:stretch><a:fillRect/></a:stretch>`;
    return `<p:pic><p:nvPicPr>${names}<p:cNvPicPr/><p:nvPr/></p:nvPicPr><p:blipFill>${image}</p:blipFill><p:spPr><a:xfrm>${frameOf(box)}</a:xfrm><a:prstGeom prst="rect"><a:avLst/></a:prstGeom></p:spPr></p:pic>`;
  }
  const { paragraphs, box } = shape;
  // PowerPoint counts on from `startAt` through neighbours that share it, and starts again after anything else.
  const starts: number[] = [];
  const text = paragraphs.map((paragraph, index) => {
    const { item, depth, kind } = paragraph;
    const at = paragraphs.findLastIndex((other, place) => place < index && other.depth <= depth);
    starts[index] = (item && paragraphs[at]?.item?.list === item.list ? starts[at] : item?.number) ?? 0;
    return paragraphOf(paragraph, context, index > 0 ? GAP : 0, kind === "figure" ? "center" : null, starts[index]);
  });
  if (paragraphs[0]?.kind === "code")
    return textShape(id, { ...box, y: box.y + GAP / 2 }, "", text.join(""), fillOf(COLOURS.code));
  const below = { ...box, y: box.y + GAP, height: box.height - GAP };
  return textShape(id, below, isBody ? 'type="body" idx="1"' : "", text.join(""));
}

function tableOf({ table, heights, box }: Shape & { kind: "table" }, id: number, context: Context): string {
  const { rows, widths, aligns, size, rtl } = table;
  const margins = ["L", "R", "T", "B"].map((side) => `mar${side}="${emu(PADDING)}"`).join(" ");
  const borders = ["L", "R", "T", "B"]
    .map((side) => `<a:ln${side} w="9525">${fillOf(COLOURS.line)}</a:ln${side}>`)
    .join("");
  const xml = rows.map((row, index) => {
    const cells = row.map((runs, column) => {
      const text = paragraphOf({ kind: "text", runs, depth: 0, size, rtl }, context, 0, aligns[column]);
      const fill = index === 0 ? fillOf(COLOURS.header) : "<a:noFill/>";
      return `<a:tc><a:txBody><a:bodyPr/><a:lstStyle/>${text}</a:txBody><a:tcPr ${margins}>${borders}${fill}</a:tcPr></a:tc>`;
    });
    return `<a:tr h="${emu(heights[index] ?? 0)}">${cells.join("")}</a:tr>`;
  });
  const grid = widths.map((width) => `<a:gridCol w="${emu(width)}"/>`).join("");
  const content = `<a:tbl><a:tblPr firstRow="1" rtl="${rtl ? 1 : 0}"/><a:tblGrid>${grid}</a:tblGrid>${xml.join("")}</a:tbl>`;
  return `<p:graphicFrame><p:nvGraphicFramePr><p:cNvPr id="${id}" name="Table ${id}"/><p:cNvGraphicFramePr/><p:nvPr/></p:nvGraphicFramePr><p:xfrm>${frameOf(box)}</p:xfrm><a:graphic><a:graphicData uri="${SCHEMAS}/drawingml/2006/table">${content}</a:graphicData></a:graphic></p:graphicFrame>`;
}

function paragraphOf(paragraph: Paragraph, context: Context, gap = 0, align?: Align | null, start = 0): string {
  const { kind, item, size, rtl, isQuote } = paragraph;
  const depth = Math.min(paragraph.depth, DEEPEST);
  const isCounted = start >= 1 && start <= LAST_NUMBER;
  let { runs } = paragraph;
  let bullet = "<a:buNone/>";
  if (isCounted) bullet = `<a:buAutoNum type="arabicPeriod" startAt="${start}"/>`;
  else if (item?.number !== undefined) runs = [{ text: `${item.number}. ` }, ...runs];
  else if (item) bullet = '<a:buFont typeface="Arial"/><a:buChar char="•"/>';
  const place = `marL="${emu(depth * INDENT)}" lvl="${Math.max(0, depth - 1)}" indent="${item ? -emu(INDENT) : 0}"`;
  const direction = `algn="${ALIGNS[align ?? (rtl ? "right" : "left")]}" rtl="${rtl ? 1 : 0}"`;
  // A fixed height of line, since that of a font which stands in for another is not known.
  const spacing = `<a:lnSpc><a:spcPts val="${Math.floor(size * LINE_HEIGHT * 100)}"/></a:lnSpc><a:spcBef><a:spcPts val="${gap * 100}"/></a:spcBef>`;
  const colour = kind === "heading" ? COLOURS.heading : isQuote || kind === "figure" ? COLOURS.dim : undefined;
  const text = runs.map((run) => runOf(isQuote ? { ...run, italic: true } : run, size, colour, context)).join("");
  return `<a:p><a:pPr ${place} ${direction}>${spacing}${bullet}</a:pPr>${text}<a:endParaRPr sz="${Math.round(size * 100)}"/></a:p>`;
}

function runOf(run: Run, size: number, colour: string | undefined, { language, relate }: Context): string {
  const { text, bold, italic, struck, code, link } = run;
  const attributes = [
    language && `altLang="${language}"`,
    `sz="${Math.round(size * 100)}"`,
    bold && 'b="1"',
    italic && 'i="1"',
    struck && 'strike="sngStrike"',
  ];
  const looks = [
    colour && fillOf(colour),
    `<a:latin typeface="${code ? "Courier New" : "+mn-lt"}"/>`,
    link && `<a:hlinkClick r:id="${relate("hyperlink", link)}"/>`,
  ];
  const style = `<a:rPr ${attributes.filter(Boolean).join(" ")}>${looks.filter(Boolean).join("")}</a:rPr>`;
  const lines = text.split("\n").map((line) => line && `<a:r>${style}<a:t>${escapeUTF8(line)}</a:t></a:r>`);
  return lines.join(`<a:br>${style}</a:br>`);
}

function fillOf(colour: string): string {
  return `<a:solidFill><a:srgbClr val="${colour}"/></a:solidFill>`;
}
