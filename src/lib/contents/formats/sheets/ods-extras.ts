import type { Archive } from "../../../files/archive.ts";
import { bounded, type Look, note, type PictureMarks, styled } from "../markup/marks.ts";
import { lookIn } from "../markup/odf-look.ts";
import {
  byAttribute,
  child,
  childrenOf,
  type Element,
  find,
  findAll,
  type Node,
  parseXml,
  partOf,
  textOf,
} from "../markup/xml.ts";
import { cellName, Extras } from "./extras.ts";

const HAS_EXTRAS =
  /<draw:|table:visibility=|table:display="false"|line-through-(style|type)="(?!none)|text-position="(?!0)/;
/** A run of empty rows or columns may go on to the sheet's end. */
const MOST_MARKED = 20_000;

/** By the sheets' names. */
export function odsExtras(archive: Archive, pictures: PictureMarks): Map<string, Extras> {
  const xml = archive.text("content.xml");
  const content = parseXml(HAS_EXTRAS.test(xml) ? xml : "");
  const styles = byAttribute(findAll(content, "style:style"), "style:name");

  const lookOf = (name = ""): Look => lookIn(child(styles.get(name), "style:text-properties"));

  function inline(node: Node): string {
    if (typeof node === "string") return node;
    if (["text:s", "text:tab", "text:line-break"].includes(node.name)) return " ";
    return styled(node.children.map(inline).join(""), lookOf(node.attributes["text:style-name"]));
  }

  function drawingsOf(holder: Element | undefined, at: string): string[] {
    return childrenOf(holder).flatMap((shape) => {
      if (!shape.name.startsWith("draw:")) return [];
      if (shape.name === "draw:g" || shape.name === "draw:a") return drawingsOf(shape, at);
      const [object, image] = ["draw:object", "draw:image"].map((name) =>
        child(shape, name)?.attributes["xlink:href"]?.replace("./", ""),
      );
      if (object) {
        const part = partOf(archive, `${object}/content.xml`);
        const ranges = findAll(part, "chart:series").map(
          ({ attributes }) => attributes["chart:values-cell-range-address"],
        );
        const about = [...findAll(part, "chart:title").map(textOf), ...ranges].join("; ");
        return note(find(part, "chart:chart") ? `Chart${at}` : `Object${at}, not read`, about);
      }
      if (image) return pictures.mark(`${at} ${textOf(child(shape, "svg:desc"))}`, () => archive.bytes(image));
      const words = findAll(shape, "text:p").map(inline).join(" ");
      return words.trim() ? note(`Text box${at}`, words) : [];
    });
  }

  function extrasOf(sheet: Element): Extras {
    const extras = new Extras();
    const properties = child(styles.get(sheet.attributes["table:style-name"]), "style:table-properties");
    extras.isHidden = properties?.attributes["table:display"] === "false";
    extras.drawings.push(...drawingsOf(child(sheet, "table:shapes"), ""));
    placed(findAll(sheet, "table:table-column"), "columns", extras.hiddenColumns);
    for (const [row, cells] of placed(findAll(sheet, "table:table-row"), "rows", extras.hiddenRows)) {
      for (const [column, cell] of placed(childrenOf(cells), "columns")) {
        const name = cellName(row, column);
        const paragraphs = childrenOf(cell, "text:p");
        const text = paragraphs.map(inline).join("\n");
        const isRich = findAll(cell, "text:span").some((span) =>
          Object.values(lookOf(span.attributes["text:style-name"])).includes(true),
        );
        const drawings = drawingsOf(cell, ` at ${name}`);
        // SheetJS takes a text box's words for the cell's.
        if ((isRich || drawings.length > 0) && !cell.attributes["office:value"]) extras.texts.set(name, text);
        if (lookOf(cell.attributes["table:style-name"]).strikethrough) extras.struck.add(name);
        extras.drawings.push(...drawings);
      }
    }
    return extras;
  }

  return new Map(
    findAll(content, "table:table").map((sheet) => [sheet.attributes["table:name"] ?? "", extrasOf(sheet)]),
  );
}

/** Each element with its place, since one may stand for several. The places of those that are hidden go into `hidden`. */
function placed(elements: Element[], unit: "rows" | "columns", hidden?: Set<number>): [number, Element][] {
  let next = 0;
  return elements.map((each) => {
    const { "table:visibility": visibility = "visible", [`table:number-${unit}-repeated`]: repeated } = each.attributes;
    const first = next;
    next += bounded(repeated, 1, 2 ** 20);
    for (let place = first; visibility !== "visible" && place < Math.min(next, first + MOST_MARKED); place++)
      hidden?.add(place);
    return [first, each];
  });
}
