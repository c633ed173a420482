// OpenDocument texts, presentations and drawings.
import { Archive } from "../../files/archive.ts";
import { bytesOf, type Contents, type Pictures, type Source } from "./format.ts";
import { bounded, comment, item, note } from "./markup/marks.ts";
import { type Level, nextLabel } from "./markup/numbering.ts";
import { lookIn } from "./markup/odf-look.ts";
import {
  byAttribute,
  child,
  childrenOf,
  type Element,
  element,
  find,
  findAll,
  type Node,
  partOf,
  rewrite,
  textOf,
} from "./markup/xml.ts";
import { readParts } from "./office.ts";

type Counts = (number | undefined)[];

const NUMERALS: Record<string, string> = {
  a: "lowerLetter",
  A: "upperLetter",
  i: "lowerRoman",
  I: "upperRoman",
  "": "none",
};

const SHAPE = /^draw:(custom-shape|rect|caption|line|connector|measure|poly(gon|line)|path|ellipse|circle)$/;
const BLOCKS = ["text:p", "text:h", "text:list", "table:table"];

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const archive = new Archive(await bytesOf(source));
  const content = partOf(archive, "content.xml");
  const body = find(content, "office:body");
  const type = child(body, "office:presentation") ? "odp" : child(body, "office:drawing") ? "odg" : "odt";
  const styles = partOf(archive, "styles.xml");
  const parts = element("", {}, styles, content);
  findAll(parts, "style:text-properties").forEach(spellOut);
  if (body) rewrite(body, mender(parts, archive));
  const mended = new Map([["content.xml", content]]);
  if (archive.has("styles.xml")) mended.set("styles.xml", styles);
  return readParts(archive, type, pictures, { mended, main: "content.xml" });
}

/** officeparser knows one way to say each of these. */
function spellOut(properties: Element): void {
  const { superscript, subscript, strikethrough } = lookIn(properties);
  if (superscript || subscript) properties.attributes["style:text-position"] = superscript ? "super" : "sub";
  if (strikethrough) properties.attributes["style:text-line-through-style"] = "solid";
}

function levelsOf(style: Element | undefined): Level[] {
  const levels: Level[] = [];
  for (const { name, attributes } of childrenOf(style)) {
    const depth = bounded(attributes["text:level"], 1, 10);
    const shown = bounded(attributes["text:display-levels"], 1, depth);
    const numbers = Array.from({ length: shown }, (_, index) => `%${depth - shown + index + 1}`).join(".");
    const {
      "style:num-prefix": prefix = "",
      "style:num-suffix": suffix = "",
      "style:num-format": format = "",
    } = attributes;
    levels[depth - 1] = {
      format: /bullet|image/.test(name) ? "bullet" : (NUMERALS[format] ?? "decimal"),
      pattern: attributes["loext:num-list-format"]?.replace(/(%\d+)%/g, "$1") ?? `${prefix}${numbers}${suffix}`,
      start: Number(attributes["text:start-value"] ?? 1),
    };
  }
  return levels;
}

/** officeparser numbers neither headings nor a list that goes on from another, so lists become labelled paragraphs. */
function mender(parts: Element, archive: Archive): (element: Element) => Node[] | undefined {
  const styles = byAttribute(findAll(parts, "style:style"), "style:name");
  const listStyles = byAttribute(findAll(parts, "text:list-style"), "style:name");
  const outline = { levels: levelsOf(find(parts, "text:outline-style")), counts: [] as Counts };
  /** By a list's id, and by its style's name. */
  const reached = new Map<string | undefined, Counts>();
  const labelled = new Set<Element>();

  /** A setting of a paragraph's style, or of one that it is based on. */
  function inherited(owner: Element | undefined, pick: (style: Element) => string | undefined): string | undefined {
    let style = styles.get(owner?.attributes["text:style-name"] ?? "");
    for (let steps = 0; style && pick(style) === undefined && steps < 20; steps++) {
      style = styles.get(style.attributes["style:parent-style-name"] ?? "");
    }
    return style && pick(style);
  }
  const listStyleOf = (paragraph: Element | undefined): string | undefined =>
    inherited(paragraph, ({ attributes }) => attributes["style:list-style-name"]);

  function label(paragraph: Element, text: string): void {
    labelled.add(paragraph);
    paragraph.children = paragraph.children.filter((each) => typeof each === "string" || each.name !== "text:number");
    if (!text.trim() || !textOf(paragraph).trim()) return;
    const indent = text.length - text.trimStart().length;
    paragraph.children.unshift(...(indent ? [element("text:s", { "text:c": `${indent}` })] : []), text.trimStart());
  }

  function flatten(list: Element, levels: Level[], counts: Counts, depth: number): Element[] {
    return childrenOf(list).flatMap((entry) =>
      childrenOf(entry).flatMap((block, index) => {
        if (block.name === "text:list") return flatten(block, levels, counts, Math.min(depth + 1, 9));
        const isItem = index === 0 && entry.name === "text:list-item";
        const start = entry.attributes["text:start-value"];
        if (isItem && start) counts[depth] = Number(start) - 1;
        const sign = isItem ? nextLabel(levels, counts, depth) : "";
        const isTitle = block.name === "text:h" && sign === "-";
        label(block, isTitle ? "" : item(depth, sign));
        return block;
      }),
    );
  }

  function mendList(list: Element): Element[] {
    const { "xml:id": id, "text:continue-list": before, "text:continue-numbering": goesOn } = list.attributes;
    const name = list.attributes["text:style-name"] ?? listStyleOf(find(list, "text:p", "text:h")) ?? "";
    const isOutline = name === "Outline";
    const counts = isOutline ? outline.counts : (reached.get(before ?? (goesOn === "true" ? name : "\0")) ?? []);
    reached.set(id, counts).set(name, counts);
    return flatten(list, isOutline ? outline.levels : levelsOf(listStyles.get(name)), counts, 0);
  }

  function mendHeading(heading: Element): undefined {
    const {
      "text:outline-level": level,
      "text:start-value": start,
      "text:is-list-header": isBare,
    } = heading.attributes;
    const depth = bounded(level, 1, 10) - 1;
    if (labelled.has(heading) || isBare === "true" || listStyleOf(heading) === "" || !outline.levels[depth]) return;
    if (start) outline.counts[depth] = Number(start) - 1;
    label(heading, item(0, nextLabel(outline.levels, outline.counts, depth)));
  }

  const membersOf = (shape: Element): Element[] =>
    shape.name === "draw:g"
      ? childrenOf(shape).flatMap(membersOf)
      : SHAPE.test(shape.name)
        ? [box(...childrenOf(shape, ...BLOCKS))]
        : [shape];

  return (each) => {
    if (each.name === "draw:g" || SHAPE.test(each.name)) return membersOf(each);
    switch (each.name) {
      case "text:list":
        return mendList(each);
      case "text:h":
        return mendHeading(each);
      case "text:span": {
        const display = inherited(each, (style) => child(style, "style:text-properties")?.attributes["text:display"]);
        return display === "none" ? ["[Hidden text: ", each, "]"] : undefined;
      }
      case "officeooo:annotation": {
        const text = comment(textOf(child(each, "dc:creator")), findAll(each, "text:p").map(textOf).join(" "));
        return [box(text)];
      }
      case "draw:frame": {
        const object = childrenOf(each, "draw:object", "draw:object-ole", "draw:plugin")[0];
        const path = `${object?.attributes["xlink:href"]?.replace(/^\.\/|\/$/g, "")}/content.xml`;
        const isRead = !object || find(object, "math") || /<(chart:chart|(\w+:)?math)\b/.test(archive.text(path));
        return isRead ? undefined : [box(note("Embedded object, not read", each.attributes["draw:name"]))];
      }
      default:
        return undefined;
    }
  };
}

/** officeparser reads a text box wherever it stands, and other shapes only on a slide. */
function box(...blocks: Node[]): Element {
  const content = blocks.map((block) => (typeof block === "string" ? element("text:p", {}, block) : block));
  return element("draw:frame", {}, element("draw:text-box", {}, ...content));
}
