import type { Archive } from "../../../files/archive.ts";
import { bounded, heading, item, joined, labelled, link, table } from "./markdown.ts";
import { childrenOf, type Element, find, findAll, partOf, textOf } from "./xml.ts";

const BLOCKS = ["h", "p", "list", "table", "page", "notes", "tracked-changes"];

/** An .odt or .odp as Markdown. */
export function openDocumentText(archive: Archive): string {
  const body = find(partOf(archive, "content.xml"), "body");
  if (!body) throw new Error("the file is damaged or needs a password");
  return blocks(body);
}

function blocks(parent: Element, depth = 0): string {
  let pages = 0;
  const texts = findAll(parent, ...BLOCKS).map((element) => {
    switch (element.name) {
      case "h":
        return heading(element.attributes["outline-level"], inline(element));
      case "p":
        return inline(element);
      case "list":
        return childrenOf(element)
          .map((entry) => item(depth, "-", blocks(entry, depth + 1).replaceAll("\n\n", "\n")))
          .join("\n");
      case "table":
        return table(findAll(element, "table-row").map((row) => childrenOf(row).flatMap(cells)));
      case "page":
        return joined([heading(2, `Slide ${++pages}`), blocks(element)]);
      case "notes":
        return labelled("Speaker notes", blocks(element));
      default:
        return "";
    }
  });
  return joined(texts);
}

function cells(cell: Element): string[] {
  return Array<string>(bounded(cell.attributes["number-columns-repeated"], 1, 64)).fill(blocks(cell));
}

function inline(paragraph: Element): string {
  return textOf(paragraph, (element) => {
    const { name, attributes } = element;
    if (name === "s") return " ".repeat(bounded(attributes.c, 1, 80));
    if (name === "tab") return "\t";
    if (name === "line-break") return "\n";
    if (name === "page-number") return "";
    if (name === "a") return link(textOf(element), attributes.href);
    if (name === "note" || name === "annotation")
      return ` [${name === "note" ? "Footnote" : "Comment"}: ${blocks(element)}]`;
    return name === "text-box" ? `\n${blocks(element)}\n` : undefined;
  });
}
