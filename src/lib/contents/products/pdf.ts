// Typst is a programming language. A report's text reaches it only through `string`, so none of it is ever run.
import { randomUUID } from "node:crypto";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { NodeCompiler, type NodeTypstDocument } from "@myriaddreamin/typst-ts-node-compiler";
import { lazy } from "../../async.ts";
import { explain } from "../../problem.ts";
import { FONT } from "./fonts.ts";
import type { Block, Run } from "./markdown.ts";
import { emsOf, type Fitted, fitTable, PADDING, piecesOf, wordsOf } from "./measure.ts";
import type { Product } from "./product.ts";
import { COLOURS, fit, type Report, reportOf } from "./report.ts";

/** In points: A4 within its margins, with room for a caption. */
const PAGE = { width: 481, height: 640 };
const SIZE = 10;
const HEADING_SIZES = [19, 14, 11.5, 10, 10, 10];
const INDENT = 20;
const DEEPEST = 12;
const NO_FONT = /the text `\\"(.+?)\\"` could not be displayed/g;

const STYLE = `
set page(paper: "a4", margin: (x: 57pt, y: 62pt), numbering: "1")
set text(font: "${FONT}", size: ${SIZE}pt, hyphenate: false)
set par(leading: 0.7em, spacing: 1.2em)
show heading: set text(fill: rgb("${COLOURS.heading}"))
show heading: set block(above: 1.4em, below: 0.9em)
show link: set text(fill: rgb("${COLOURS.link}"))
set table(stroke: 0.5pt + rgb("${COLOURS.line}"), inset: ${PADDING}pt, fill: (_, y) => if y == 0 { rgb("${COLOURS.header}") })
let mono = text.with(font: "DejaVu Sans Mono", size: 0.9em)
let listing = block.with(fill: rgb("${COLOURS.code}"), inset: 7pt, width: 100%)
let bar = 2pt + rgb("${COLOURS.line}")
let caption = text.with(size: 0.85em, fill: rgb("${COLOURS.dim}"))`;

/** Typst adds the machine's fonts to ours. Its root is a folder that does not exist, so it can read no file. */
const loadTypst = lazy(async () => {
  const root = join(tmpdir(), randomUUID());
  const fonts = dirname(fileURLToPath(import.meta.resolve("dejavu-fonts-ttf/ttf/DejaVuSans.ttf")));
  return { root, typst: NodeCompiler.create({ workspace: root, fontArgs: [{ fontPaths: [fonts] }] }) };
});

/** Markdown as a PDF. */
export async function make(input: Buffer): Promise<Product> {
  const report = reportOf(input);
  const { root, typst } = await loadTypst();
  const { title, language, blocks, pictures, warnings } = report;
  const source = [
    STYLE,
    title ? `set document(title: ${string(title)})` : "",
    language ? `set text(lang: "${language.slice(0, 2)}")` : "",
    ...blocks.map((block) => placed(block, report)),
  ];
  try {
    for (const { name, bytes } of pictures) typst.mapShadow(join(root, name), bytes);
    const compiled = typst.compile({ mainFileContent: `#{${source.join("\n")}\n}` });
    const document = compiled.result;
    if (document) return { kind: "product", bytes: exported(typst, document), warnings };
    const reasons = compiled.takeError()?.shortDiagnostics.map(({ message }) => message);
    throw new Error(`it could not be laid out (${reasons?.join("; ")}); send it as docx`);
  } finally {
    typst.resetShadow();
    typst.evictCache(0);
  }
}

/** Only for PDF/A does Typst tell of letters that no font has, where it would otherwise draw boxes. */
function exported(typst: NodeCompiler, document: NodeTypstDocument): Buffer {
  try {
    return typst.pdf(document, { pdfStandard: "a-2b", creationTimestamp: Math.floor(Date.now() / 1000) });
  } catch (cause) {
    const missing = new Set(
      [...explain(cause).matchAll(NO_FONT)].map(([, letter]) => letter?.replaceAll("\\\\", "\\")),
    );
    if (missing.size === 0) return typst.pdf(document);
    const fix = "write it without them, send it as docx, or have the owner install Noto's fonts";
    throw new Error(`no font on the bot's machine has ${[...missing].slice(0, 20).join(" ")}; ${fix}`, { cause });
  }
}

/** A block, with its indent and direction. */
function placed(block: Block, report: Report): string {
  const side = block.rtl ? "right" : "left";
  const indent = Math.min(block.depth, DEEPEST) * INDENT;
  let content = contentOf(block, report, PAGE.width - indent);
  const item = block.kind === "text" && block.item;
  if (item) {
    const marker = string(item.number === undefined ? "•" : `${item.number}.`);
    const width = Math.max(INDENT, 7 * marker.length - 11);
    const columns = `columns: (${width - 6}pt, 1fr), column-gutter: 6pt, align: (end, start)`;
    content = `block(above: 0.85em, inset: (${side}: ${indent - INDENT}pt), grid(${columns}, ${marker}, ${content}))`;
  } else if (indent > 0) content = `block(width: 100%, inset: (${side}: ${indent}pt), ${content})`;
  if (block.isQuote) content = `block(width: 100%, stroke: (${side}: bar), outset: (y: 0.6em), ${content})`;
  return block.rtl ? `{ set text(dir: rtl); ${content} }` : content;
}

function contentOf(block: Block, report: Report, width: number): string {
  if (block.kind === "rule") return `line(length: 100%, stroke: 0.5pt + rgb("${COLOURS.line}"))`;
  if (block.kind === "table") {
    const parts = fitTable(block, width, [9.5, 8.5, 7.5]).map((part) => tableOf(part, report));
    return `{ ${parts.join("; ")} }`;
  }
  const { kind, runs, level = 1 } = block;
  if (kind === "heading") {
    const size = HEADING_SIZES[level - 1] ?? SIZE;
    return `heading(level: ${level}, text(size: ${size}pt, ${inline(runs, report, width, 1.15 * size)}))`;
  }
  const content = inline(runs, report, width - (kind === "code" ? 14 : 0), SIZE);
  if (kind === "code") return `listing(${content})`;
  if (kind === "text") return `par(${content})`;
  const caption = runs[0]?.text ? `; par(caption(${inline([{ text: runs[0].text }], report, width, SIZE)}))` : "";
  return `block(width: 100%, breakable: false, align(center, { par(${content})${caption} }))`;
}

function tableOf({ rows, widths, aligns, size }: Fitted, report: Report): string {
  const [header, ...body] = rows.map((cells) =>
    cells.map((runs, column) => inline(runs, report, (widths[column] ?? 0) - 2 * PADDING, size)).join(),
  );
  const columns = `columns: (${widths.map((width) => `${width.toFixed(1)}pt,`).join("")})`;
  const align = `align: (${aligns.map((each) => `${each ?? "start"},`).join("")})`;
  return `{ set text(size: ${size}pt); table(${columns}, ${align}, table.header(${header}),\n${body.join(",\n")}) }`;
}

function inline(runs: Run[], report: Report, width: number, size: number): string {
  const parts = runs.map((run) => {
    let content = run.picture ? imageOf(run.picture, run.text, report, width) : breakable(run, width / size);
    if (run.code) content = `mono(${content})`;
    if (run.bold) content = `strong(${content})`;
    if (run.italic) content = `emph(${content})`;
    if (run.struck) content = `strike(${content})`;
    return run.link ? `link(${string(run.link)}, ${content})` : content;
  });
  return `{${parts.join(";") || '""'}}`;
}

function imageOf(source: string, description: string, report: Report, room: number): string {
  const picture = report.pictureAt(source);
  const { width } = fit(picture, { ...PAGE, width: room });
  return `box(image("/${picture.name}", width: ${width.toFixed(2)}pt, alt: ${string(description)}))`;
}

/** Typst lets a long word run off the page. An empty box lets it break, and adds no letter to what is copied. */
function breakable(run: Run, ems: number): string {
  if (emsOf(run) <= ems) return string(run.text);
  const parts = [""];
  for (const word of wordsOf(run)) {
    // Scripts without spaces, such as Thai, are broken by Typst's dictionaries.
    const [first, ...rest] = /[\u0e00-\u109f\u1780-\u17ff]/.test(word.text) ? [word] : piecesOf(word, ems);
    parts.push(`${parts.pop()}${first?.text}`, ...rest.map(({ text }) => text));
  }
  return `{${parts.map(string).join(";box();")}}`;
}

function string(text: string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replaceAll("\n", "\\n").replaceAll("\t", "    ")}"`;
}
