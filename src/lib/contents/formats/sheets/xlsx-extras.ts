import type { Archive } from "../../../files/archive.ts";
import { RUNS, runOf } from "../markup/drawing-text.ts";
import { bounded, note, type PictureMarks, runsText } from "../markup/marks.ts";
import {
  byAttribute,
  child,
  childrenOf,
  type Element,
  find,
  findAll,
  parseXml,
  partOf,
  relationsOf,
  textOf,
} from "../markup/xml.ts";
import { cellName, Extras } from "./extras.ts";

const BOOK = "xl/workbook.xml";
const MOST_COLUMNS = 16_384;
const MOST_POINTS = 100;
export const RICH = /<(\w+:)?(vertAlign|strike)\b/;

/** By the sheets' names. A sheet can be huge, so it is searched and not parsed. */
export function xlsxExtras(archive: Archive, pictures: PictureMarks): Map<string, Extras> {
  const styles = partOf(archive, "xl/styles.xml");
  const fonts = childrenOf(find(styles, "x:fonts")).map((font) => isOn(child(font, "x:strike")));
  const struck = childrenOf(find(styles, "x:cellXfs")).map(({ attributes }) => fonts[Number(attributes.fontId)]);
  const paths = relationsOf(archive, BOOK);
  const sheets = findAll(partOf(archive, BOOK), "x:sheet").map(({ attributes }): [string, Extras] => {
    const path = paths.get(attributes["r:id"]) ?? "";
    const extras = new Extras();
    search(archive.bytes(path), struck, extras);
    for (const part of relationsOf(archive, path).values()) {
      if (/drawings\/[^/]+\.xml$/.test(part)) extras.drawings.push(...drawingsOf(archive, part, pictures));
      else if (part.endsWith(".vml")) extras.drawings.push(...ticksOf(partOf(archive, part)));
      else if (part.includes("/embeddings/")) extras.drawings.push(note("Embedded object, not read"));
    }
    return [attributes.name ?? "", extras];
  });
  return new Map(sheets);
}

function isOn(flag: Element | undefined): boolean {
  return flag !== undefined && !["0", "false"].includes(flag.attributes.val ?? "");
}

function search(bytes: Uint8Array, struck: (boolean | undefined)[], extras: Extras): void {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  const hasStruck = struck.includes(true);
  if (!hasStruck && !["hidden=", "vertAlign", "strike"].some((word) => buffer.includes(word))) return;
  const xml = buffer.toString();
  const stated = (tag: string, name: string): string => new RegExp(`\\s${name}=["'](\\w+)`).exec(tag)?.[1] ?? "";
  for (const [tag, kind] of xml.matchAll(/<(?:\w+:)?(row|col)\s[^>]*\bhidden=["'](?:1|true)[^>]*>/g)) {
    if (kind === "row") extras.hiddenRows.add(Number(stated(tag, "r")) - 1);
    const [min = 0, max = 0] = ["min", "max"].map((name) => bounded(stated(tag, name), 0, MOST_COLUMNS));
    for (let column = min; kind === "col" && column <= max; column++) extras.hiddenColumns.add(column - 1);
  }
  for (const [tag, style] of hasStruck ? xml.matchAll(/<(?:\w+:)?c\s[^>]*\bs=["'](\d+)[^>]*>/g) : []) {
    if (struck[Number(style)]) extras.struck.add(stated(tag, "r"));
  }
  for (const [, tag = "", runs = ""] of xml.matchAll(/(<(?:\w+:)?c\s[^>]*>)\s*<(?:\w+:)?is>(.*?)<\/(?:\w+:)?is>/gs)) {
    if (RICH.test(runs)) extras.texts.set(stated(tag, "r"), richText(runs));
  }
}

export function richText(xml: string): string {
  const runs = childrenOf(parseXml(xml.replace(/(<\/?)\w+:/g, "$1")), "r", "t").map((run) => {
    const shift = child(run, "rPr", "vertAlign")?.attributes.val;
    const strikethrough = isOn(child(run, "rPr", "strike"));
    return {
      text: textOf(child(run, "t") ?? run),
      superscript: shift === "superscript",
      subscript: shift === "subscript",
      strikethrough,
    };
  });
  return runsText(runs);
}

function wordsOf(shape: Element, relations?: Map<string | undefined, string>): string {
  const paragraphs = findAll(shape, "a:p").map((paragraph) =>
    runsText(findAll(paragraph, ...RUNS).map((run) => runOf(run, (id) => relations?.get(id)))),
  );
  return paragraphs.join(" ").trim();
}

function drawingsOf(archive: Archive, path: string, pictures: PictureMarks): string[] {
  const relations = relationsOf(archive, path);
  const anchors = findAll(partOf(archive, path), "xdr:twoCellAnchor", "xdr:oneCellAnchor", "xdr:absoluteAnchor");
  return anchors.flatMap((anchor) => {
    const [row = 0, column = 0] = ["xdr:row", "xdr:col"].map((name) => Number(textOf(child(anchor, "xdr:from", name))));
    const at = `at ${cellName(row, column)}`;
    return findAll(anchor, "xdr:sp", "xdr:pic", "xdr:graphicFrame").flatMap((shape) => {
      const target = (name: string, key = "r:id"): string => relations.get(find(shape, name)?.attributes[key]) ?? "";
      const { name, descr } = find(shape, "xdr:cNvPr")?.attributes ?? {};
      if (shape.name === "xdr:pic") {
        return pictures.mark([at, descr].filter(Boolean).join(", "), () => archive.bytes(target("a:blip", "r:embed")));
      }
      if (find(shape, "c:chart")) return note(`Chart ${at}`, chartOf(partOf(archive, target("c:chart"))));
      // The old drawing holds the same control, with its value.
      if (find(shape, "a14:compatExt")) return [];
      const words = wordsOf(
        find(shape, "dgm:relIds") ? partOf(archive, target("dgm:relIds", "r:dm")) : shape,
        relations,
      );
      if (words) return note(`Text box ${at}`, words);
      return shape.name === "xdr:sp" ? [] : note(`Object ${at}, not read`, name);
    });
  });
}

/** Each series with the cells that it plots, and with the chart's own copy of them unless that is long. */
function chartOf(chart: Element): string {
  const series = findAll(chart, "c:ser").map((one) => {
    const [values] = childrenOf(one, "c:val", "c:yVal");
    const labels = byAttribute(findAll(childrenOf(one, "c:cat", "c:xVal")[0], "c:pt").reverse(), "idx");
    const points = findAll(values, "c:pt").map((point) =>
      [labels.get(point.attributes.idx), point]
        .map((each) => textOf(each).trim())
        .filter(Boolean)
        .join(" = "),
    );
    const range = textOf(find(values, "c:f"));
    // A range in square brackets is in another workbook.
    const isInCells = points.length > MOST_POINTS && /^[^[]+$/.test(range);
    const name = textOf(find(child(one, "c:tx"), "c:v"));
    return [name, range && `(${range})`, isInCells ? "" : points.join(", ")].filter(Boolean).join(" ");
  });
  return [...findAll(chart, "c:title").map((title) => wordsOf(title)), ...series].filter(Boolean).join("; ");
}

function ticksOf(drawing: Element): string[] {
  return findAll(drawing, "v:shape").flatMap((shape) => {
    const control = child(shape, "x:ClientData");
    if (!["Checkbox", "Radio"].includes(control?.attributes.ObjectType ?? "")) return [];
    const [column = 0, , row = 0] = textOf(child(control, "x:Anchor")).split(",").map(Number);
    const tick = textOf(child(control, "x:Checked")).trim() === "1" ? "☒" : "☐";
    return note(`Tick box at ${cellName(row, column)}`, `${tick} ${textOf(child(shape, "v:textbox"))}`);
  });
}
