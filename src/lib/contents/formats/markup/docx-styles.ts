// officeparser misses the numbers and heading levels that come from styles, and those that a list overrides.
import type { Archive } from "../../../files/archive.ts";
import { bounded } from "./marks.ts";
import { type Level, nextLabel } from "./numbering.ts";
import { byAttribute, child, childrenOf, type Element, findAll, partOf } from "./xml.ts";

interface Role {
  /** From 1. */
  heading?: number;
  label: string;
  depth: number;
}

export function setting(parent: Element | undefined, ...path: string[]): string | undefined {
  return child(parent, ...path)?.attributes["w:val"];
}

export function isOn(flag: Element | undefined): boolean {
  return flag !== undefined && !["0", "false", "off"].includes(flag.attributes["w:val"] ?? "");
}

/** Gives the function that tells what a paragraph is from its properties. It counts, so it must see each once, in order. */
export function rolesIn(archive: Archive): (properties: Element | undefined) => Role {
  const numbering = partOf(archive, "word/numbering.xml");
  const styles = byAttribute(findAll(partOf(archive, "word/styles.xml"), "w:style"), "w:styleId");
  const lists = byAttribute(findAll(numbering, "w:num"), "w:numId");
  const kinds = byAttribute(findAll(numbering, "w:abstractNum"), "w:abstractNumId");
  /** Lists of one kind count on from each other. */
  const reached = new Map<Element, (number | undefined)[]>();
  const restarted = new Set<Element>();

  function lineage(id: string | undefined): Element[] {
    const line: Element[] = [];
    for (let style = id ? styles.get(id) : undefined; style && !line.includes(style); ) {
      line.push(style);
      style = styles.get(setting(style, "w:basedOn") ?? "");
    }
    return line;
  }

  function kindOf(list: Element | undefined): Element | undefined {
    const kind = kinds.get(setting(list, "w:abstractNumId") ?? "");
    const style = styles.get(setting(kind, "w:numStyleLink") ?? "");
    const linked = lists.get(setting(style, "w:pPr", "w:numPr", "w:numId") ?? "");
    return kinds.get(setting(linked, "w:abstractNumId") ?? "") ?? kind;
  }

  function labelOf(list: Element, kind: Element, depth: number): string {
    const own = byAttribute(childrenOf(kind, "w:lvl"), "w:ilvl");
    const overrides = byAttribute(childrenOf(list, "w:lvlOverride"), "w:ilvl");
    const levels = Array.from({ length: 9 }, (_, index): Level | undefined => {
      const override = overrides.get(`${index}`);
      const level = child(override, "w:lvl") ?? own.get(`${index}`);
      const restart = setting(level, "w:lvlRestart");
      return (
        level && {
          format: setting(level, "w:numFmt") ?? "decimal",
          pattern: setting(level, "w:lvlText") ?? "",
          start: Number(setting(override, "w:startOverride") ?? setting(level, "w:start") ?? 0),
          restartsAbove: restart ? Number(restart) : undefined,
          isLegal: isOn(child(level, "w:isLgl")),
        }
      );
    });
    const counts = reached.get(kind) ?? [];
    reached.set(kind, counts);
    const override = overrides.get(`${depth}`);
    if (override && child(override, "w:startOverride") && !restarted.has(override)) {
      restarted.add(override);
      counts[depth] = undefined;
    }
    return nextLabel(levels, counts, depth);
  }

  return (own) => {
    const id = setting(own, "w:pStyle");
    const line = lineage(id);
    const all = [own, ...line.map((style) => child(style, "w:pPr"))];
    const inherited = (...path: string[]): string | undefined =>
      all.map((each) => setting(each, ...path)).find(Boolean);
    // A style's id is in the writer's language, and its name is in English.
    const name = setting(line[0], "w:name") ?? id ?? "";
    const outline = Number(inherited("w:outlineLvl"));
    const heading = /^title$/i.test(name)
      ? 1
      : Number(/^heading ?(\d)$/i.exec(name)?.[1] ?? (outline < 9 ? outline + 1 : 0));
    const list = lists.get(inherited("w:numPr", "w:numId") ?? "");
    const kind = kindOf(list);
    const ofStyle = childrenOf(kind, "w:lvl").find((level) => id && setting(level, "w:pStyle") === id);
    const stated = setting(own, "w:numPr", "w:ilvl") ?? ofStyle?.attributes["w:ilvl"] ?? inherited("w:numPr", "w:ilvl");
    const depth = bounded(stated, 0, 8);
    return { heading: heading || undefined, depth, label: list && kind ? labelOf(list, kind, depth).trim() : "" };
  };
}
