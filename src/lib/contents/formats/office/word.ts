import type { Archive } from "../../../files/archive.ts";
import { bounded, heading, item, joined, labelled, link, table } from "./markdown.ts";
import { childrenOf, type Element, find, findAll, partOf, relationsOf, textOf } from "./xml.ts";

const NOTES = { footnote: "Footnote", endnote: "Endnote", comment: "Comment" };
const SIGNS: Record<string, string> = { tab: "\t", br: "\n", cr: "\n", noBreakHyphen: "-" };
/** Formatting, field codes, and text that a tracked change has taken away. */
const UNSEEN = ["pPr", "rPr", "instrText", "del", "moveFrom", "Fallback"];

/** A .docx as Markdown, with its tracked changes accepted. */
export function wordText(archive: Archive): string {
  const paths = (pattern: RegExp): string[] =>
    archive.entries.map(({ name }) => name).filter((name) => pattern.test(name));
  const [main = ""] = paths(/^word\/document\d*\.xml$/);
  const blocks = readerOf(archive, main);
  const margins = paths(/^word\/(header|footer)\d*\.xml$/).map((path) =>
    labelled(path.includes("header") ? "Page header" : "Page footer", blocks(partOf(archive, path))),
  );
  const notes = Object.entries(NOTES).flatMap(([kind, label]) =>
    findAll(partOf(archive, `word/${kind}s.xml`), kind).map((note) =>
      labelled(`[${label} ${note.attributes.id}]`, blocks(note)),
    ),
  );
  return joined([blocks(partOf(archive, main)), ...notes, ...new Set(margins)]);
}

function setting(parent: Element | undefined, name: string): string | undefined {
  return childrenOf(parent, name)[0]?.attributes.val;
}

function byId(elements: Element[], id: string): Map<string | undefined, Element> {
  return new Map(elements.map((element) => [element.attributes[id], element]));
}

/** Gives the function that reads a document's parts, which share its styles and lists. */
function readerOf(archive: Archive, path: string): (part: Element) => string {
  const numbering = partOf(archive, "word/numbering.xml");
  const links = relationsOf(archive, path);
  const styles = byId(findAll(partOf(archive, "word/styles.xml"), "style"), "styleId");
  const lists = byId(findAll(numbering, "num"), "numId");
  const listKinds = byId(findAll(numbering, "abstractNum"), "abstractNumId");
  /** For each list, the number that each of its levels has reached. */
  const reached = new Map<string, number[]>();

  function blocks(parent: Element): string {
    return joined(
      findAll(parent, "p", "tbl").map((block) => (block.name === "p" ? paragraphOf(block) : tableOf(block))),
    );
  }

  function tableOf(element: Element): string {
    const cellsOf = (cell: Element): string[] => {
      const span = bounded(setting(childrenOf(cell, "tcPr")[0], "gridSpan"), 1, 64);
      return [blocks(cell), ...Array<string>(span - 1).fill("")];
    };
    return table(findAll(element, "tr").map((row) => findAll(row, "tc").flatMap(cellsOf)));
  }

  function paragraphOf(paragraph: Element): string {
    const text = inline(paragraph);
    const [own] = childrenOf(paragraph, "pPr");
    const style = styles.get(setting(own, "pStyle"));
    const [inherited] = childrenOf(style, "pPr");
    // A style's id is in the writer's language, and its name is in English.
    const name = setting(style, "name") ?? setting(own, "pStyle") ?? "";
    const outline = Number(setting(own, "outlineLvl") ?? setting(inherited, "outlineLvl"));
    const level = /^title$/i.test(name) ? 1 : (/^heading ?(\d)$/i.exec(name)?.[1] ?? (outline < 9 && outline + 1));
    const list = find(own, "numPr") ?? find(inherited, "numPr");
    const depth = bounded(setting(list, "ilvl"), 0, 8);
    const marker = markerOf(setting(list, "numId") ?? "", depth);
    if (level) return heading(level, text && marker && marker !== "-" ? `${marker} ${text}` : text);
    return marker ? item(depth, marker, text) : text;
  }

  /** Clauses are cited by their numbers, which are not in the text. Letters and numerals are given as digits. */
  function markerOf(list: string, depth: number): string | undefined {
    const levels = childrenOf(listKinds.get(setting(lists.get(list), "abstractNumId")), "lvl");
    const format = setting(levels[depth], "numFmt");
    if (!format || format === "none") return undefined;
    if (format === "bullet") return "-";
    const first = (level: number): number => Number(setting(levels[level], "start") ?? 1);
    const counts = (reached.get(list) ?? []).slice(0, depth + 1);
    counts[depth] = (counts[depth] ?? first(depth) - 1) + 1;
    reached.set(list, counts);
    return setting(levels[depth], "lvlText")?.replace(
      /%(\d)/g,
      (_, level) => `${counts[level - 1] ?? first(level - 1)}`,
    );
  }

  function inline(parent: Element): string {
    const texts = childrenOf(parent).map((element) => {
      const { name, attributes } = element;
      const note = /^(footnote|endnote|comment)Reference$/.exec(name)?.[1] as keyof typeof NOTES | undefined;
      if (name === "t") return textOf(element);
      if (UNSEEN.includes(name)) return "";
      if (note) return `[${NOTES[note]} ${attributes.id}]`;
      if (name === "txbxContent") return `\n${blocks(element)}\n`;
      if (name === "docPr" && attributes.descr) return `[Picture: ${attributes.descr}]`;
      if (name === "hyperlink") return link(inline(element), links.get(attributes.id));
      return Object.hasOwn(SIGNS, name) ? SIGNS[name] : inline(element);
    });
    return texts.join("");
  }

  return blocks;
}
