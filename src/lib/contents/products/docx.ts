import {
  Document,
  ExternalHyperlink,
  HeadingLevel,
  type IParagraphOptions,
  type IRunOptions,
  Packer,
  Paragraph,
  type ParagraphChild,
  Table,
  TableCell,
  TableRow,
  TextRun,
} from "docx";
import { decodeHTMLStrict } from "entities";
import { lexer, type MarkedToken, type Token, type Tokens } from "marked";
import type { Product } from "./product.ts";

type Block = Paragraph | Table;

const HEADINGS = [1, 2, 3, 4, 5, 6].map((level) => HeadingLevel[`HEADING_${level}` as keyof typeof HeadingLevel]);
const CODE = { font: "Consolas", size: 19 };
/** In twentieths of a point. */
const INDENT = 480;
const PAGE_WIDTH = 9020;
const DEEPEST = 8;

/** Markdown as a Word document. HTML stays text, and a picture becomes its description: nothing is fetched. */
export async function make(input: Buffer): Promise<Product> {
  // XML cannot hold these, and Word would refuse the whole file.
  const markdown = input.toString().replace(/(?![\t\n\r])[\p{Cc}\ufeff\ufffe\uffff]/gu, "");
  const numberings: Numberings = [];
  const children = blocks(numberings, lexer(markdown), 0);
  const spacing = { before: 240, after: 120 };
  const headings = [36, 28, 24, 22, 22, 22].map((size, index) => [
    `heading${index + 1}`,
    { run: { size, bold: true, color: "1F3864" }, paragraph: { spacing, keepNext: true, outlineLevel: index } },
  ]);
  const document = new Document({
    creator: "Roundtable",
    styles: {
      default: {
        document: { run: { font: "Calibri", size: 22 }, paragraph: { spacing: { after: 120 } } },
        ...Object.fromEntries(headings),
      },
    },
    numbering: { config: numberings },
    sections: [{ children }],
  });
  return { kind: "product", bytes: await Packer.toBuffer(document) };
}

/** One for each numbered list, so that each counts by itself. */
type Numberings = NonNullable<ConstructorParameters<typeof Document>[0]["numbering"]>["config"][number][];

function blocks(numberings: Numberings, tokens: Token[], depth: number, style: IRunOptions = {}): Block[] {
  const indent = { left: depth * INDENT };
  return (tokens as MarkedToken[]).flatMap((token): Block[] => {
    switch (token.type) {
      case "space":
      case "def":
        return [];
      case "heading":
        return [new Paragraph({ heading: HEADINGS[token.depth - 1], children: runs(token.tokens) })];
      case "code":
        return [new Paragraph({ indent, shading: { fill: "F2F2F2" }, children: lines(token.text, CODE) })];
      case "blockquote":
        return blocks(numberings, token.tokens, depth + 1, { italics: true });
      case "hr":
        return [new Paragraph({ thematicBreak: true })];
      case "list":
        return listOf(numberings, token, depth);
      case "table":
        return [tableOf(token), new Paragraph({})];
      default:
        return [new Paragraph({ indent, children: runs([token], style) })];
    }
  });
}

function listOf(numberings: Numberings, { ordered, start, items }: Tokens.List, depth: number): Block[] {
  const level = Math.min(depth, DEEPEST);
  const reference = `list-${numberings.length}`;
  const levels = Array.from({ length: level + 1 }, (_, each) => ({
    level: each,
    format: ordered ? ("decimal" as const) : ("bullet" as const),
    text: ordered ? `%${each + 1}.` : "•",
    start: start === "" ? 1 : start,
    style: { paragraph: { indent: { left: (each + 1) * INDENT, hanging: 360 } } },
  }));
  numberings.push({ reference, levels });
  const marked: IParagraphOptions = { numbering: { reference, level }, spacing: { after: 60 } };
  return items.flatMap(({ tokens }) => {
    const end = tokens.findIndex(({ type }) => !["checkbox", "text", "paragraph"].includes(type));
    const [first, rest] = end < 0 ? [tokens, []] : [tokens.slice(0, end), tokens.slice(end)];
    return [new Paragraph({ ...marked, children: runs(first) }), ...blocks(numberings, rest, depth + 1)];
  });
}

function tableOf({ header, rows }: Tokens.Table): Table {
  const row = (cells: Tokens.TableCell[], isHeader: boolean): TableRow => {
    const children = cells.map(({ tokens, align }) => {
      const content = {
        alignment: align ?? undefined,
        spacing: { after: 0 },
        children: runs(tokens, { bold: isHeader }),
      };
      return new TableCell({ children: [new Paragraph(content)], shading: isHeader ? { fill: "E7ECF4" } : undefined });
    });
    return new TableRow({ children, tableHeader: isHeader || undefined });
  };
  return new Table({
    width: { size: PAGE_WIDTH, type: "dxa" },
    columnWidths: header.map(() => Math.floor(PAGE_WIDTH / header.length)),
    margins: { top: 50, bottom: 50, left: 100, right: 100 },
    rows: [row(header, true), ...rows.map((cells) => row(cells, false))],
  });
}

function runs(tokens: Token[], style: IRunOptions = {}): ParagraphChild[] {
  return (tokens as MarkedToken[]).flatMap((token): ParagraphChild[] => {
    switch (token.type) {
      case "strong":
        return runs(token.tokens, { ...style, bold: true });
      case "em":
        return runs(token.tokens, { ...style, italics: true });
      case "del":
        return runs(token.tokens, { ...style, strike: true });
      case "codespan":
        return lines(token.text, { ...style, ...CODE });
      case "br":
        return [new TextRun({ break: 1 })];
      case "checkbox":
        return lines(token.checked ? "☑ " : "☐ ", style);
      case "link":
        if (!/^(https?|mailto):/i.test(token.href)) return runs(token.tokens, style);
        return [
          new ExternalHyperlink({ link: token.href, children: runs(token.tokens, { ...style, style: "Hyperlink" }) }),
        ];
      case "image":
        return lines(`[${token.text || token.href}]`, style);
      case "html":
        return lines(/^<br\s*\/?>$/i.test(token.text) ? "\n" : token.text, style);
      default:
        if ("tokens" in token && token.tokens) return runs(token.tokens, style);
        return lines(decodeHTMLStrict("text" in token ? token.text : token.raw), style);
    }
  });
}

function lines(text: string, style: IRunOptions): TextRun[] {
  return text.split("\n").map((line, index) => new TextRun({ ...style, text: line, break: index > 0 ? 1 : 0 }));
}
