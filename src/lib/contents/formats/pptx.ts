import { Archive } from "../../files/archive.ts";
import { bytesOf, type Contents, type Pictures, type Source } from "./format.ts";
import { RUNS, runOf } from "./markup/drawing-text.ts";
import { bounded, item, note, type Run, runsText } from "./markup/marks.ts";
import { numeral } from "./markup/numbering.ts";
import {
  child,
  childrenOf,
  type Element,
  element,
  find,
  findAll,
  type Node,
  partOf,
  relationsOf,
  rewrite,
  textOf,
} from "./markup/xml.ts";
import { readParts } from "./office.ts";

const PAGES = /^ppt\/(slides|notesSlides)\/[^/]+\.xml$/;
/** Placeholders that repeat on every slide. */
const FURNITURE = ["dt", "hdr", "ftr"];
const NUMERALS: Record<string, string> = {
  alphaLc: "lowerLetter",
  alphaUc: "upperLetter",
  romanLc: "lowerRoman",
  romanUc: "upperRoman",
};

export async function read(source: Source, pictures: Pictures): Promise<Contents> {
  const archive = new Archive(await bytesOf(source));
  archive.preload(({ name }) => /^ppt\/(slides|notesSlides)\//.test(name));
  const seen = new Set<string>();
  const paths = archive.entries.map(({ name }) => name).filter((name) => PAGES.test(name));
  const mended = new Map(paths.map((path) => [path, rewrite(partOf(archive, path), mender(archive, path, seen))]));
  const contents = await readParts(archive, "pptx", pictures, { mended });
  const listed = findAll(partOf(archive, "ppt/presentation.xml"), "p:sldId").length;
  const missing = listed - (contents.text.match(/^## Slide \d/gm)?.length ?? 0);
  return missing > 0
    ? { ...contents, text: `${contents.text}\n\n${note(`${missing} of ${listed} slides could not be read`)}` }
    : contents;
}

function run(text: string): Element {
  return element("a:r", {}, element("a:t", {}, text));
}

function shape(text: string): Element {
  return element("p:sp", {}, element("p:txBody", {}, element("a:p", {}, run(text))));
}

/** `seen` holds the furniture of the slides so far. */
function mender(archive: Archive, path: string, seen: Set<string>): (element: Element) => Node[] | undefined {
  const relations = relationsOf(archive, path);
  const addressOf = (id: string | undefined): string | undefined => {
    const target = relations.get(id);
    return target && !archive.has(target) ? target : undefined;
  };

  function mendShape(own: Element): Node[] {
    const role = find(own, "p:ph")?.attributes.type ?? "";
    const text = findAll(own, "a:t").map(textOf).join("");
    if (role === "sldNum" || (FURNITURE.includes(role) && (seen.has(text) || path.includes("/notes")))) return [];
    if (FURNITURE.includes(role)) seen.add(text);
    const about = find(own, "p:cNvPr");
    const address = own.name !== "p:pic" && addressOf(child(about, "a:hlinkClick")?.attributes["r:id"]);
    const fill = own.name !== "p:pic" && find(own, "a:blip");
    const isRead = own.name !== "p:graphicFrame" || find(own, "a:tbl", "c:chart", "dgm:relIds");
    const notes = [
      ["1", "true"].includes(about?.attributes.hidden ?? "") && note("What follows is hidden", about?.attributes.name),
      find(own, "a:videoFile", "a:audioFile") && note("Video or sound, not read", about?.attributes.name),
      !isRead && note(find(own, "cx:chart") ? "Chart, not read" : "Embedded object, not read", about?.attributes.name),
    ];
    return [
      ...notes.flatMap((each) => (each ? shape(each) : [])),
      own,
      ...(fill ? [element("p:pic", {}, fill)] : []),
      ...(address ? [shape(note("Link", address))] : []),
    ];
  }

  /** In a table, officeparser takes nothing but the text of plain runs. */
  function mendParagraph(paragraph: Element, label: string): void {
    const inner: Element[] = [];
    let runs: Run[] = [];
    for (const each of childrenOf(paragraph)) {
      if (RUNS.includes(each.name)) runs.push(runOf(each, addressOf));
      else if (!each.name.endsWith("Pr")) {
        inner.push(run(runsText(runs)), each);
        runs = [];
      }
    }
    inner.push(run(runsText(runs)));
    paragraph.children = label ? [run(label), ...inner] : inner;
  }

  function mendBody(body: Element): undefined {
    const counts: (number | undefined)[] = [];
    for (const paragraph of childrenOf(body, "a:p")) {
      const properties = child(paragraph, "a:pPr");
      const depth = bounded(properties?.attributes.lvl, 0, 8);
      const numbered = child(properties, "a:buAutoNum")?.attributes;
      if (!textOf(paragraph).trim()) continue;
      counts.length = depth + 1;
      counts[depth] = numbered && (counts[depth] ?? Number(numbered.startAt ?? 1) - 1) + 1;
      const hasBullet = depth > 0 || childrenOf(properties, "a:buChar", "a:buBlip").length > 0;
      const label = numbered ? labelOf(counts[depth] ?? 1, numbered.type) : hasBullet && "-";
      mendParagraph(paragraph, label ? item(depth, label) : "");
    }
  }

  return (each) => {
    if (["p:sp", "p:pic", "p:graphicFrame"].includes(each.name)) return mendShape(each);
    return each.name === "p:txBody" || each.name === "a:txBody" ? mendBody(each) : undefined;
  };
}

/** `scheme` is such as "alphaLcParenBoth". */
function labelOf(number: number, scheme = ""): string {
  const sign = numeral(number, NUMERALS[scheme.slice(0, 7)] ?? "decimal");
  return scheme.endsWith("ParenBoth") ? `(${sign})` : `${sign}${scheme.endsWith("ParenR") ? ")" : "."}`;
}
