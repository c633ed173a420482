import type { Archive } from "../../../files/archive.ts";
import { heading, item, joined, labelled, table } from "./markdown.ts";
import { childrenOf, type Element, find, findAll, partOf, relationsOf, textOf } from "./xml.ts";

const MAIN = "ppt/presentation.xml";
/** Placeholders that repeat on every slide. */
const FURNITURE = ["sldNum", "dt", "hdr", "ftr", "sldImg"];

/** A .pptx as Markdown, in the order of the show, which is not that of the files. */
export function slidesText(archive: Archive): string {
  archive.preload(({ name }) => /^ppt\/(slides|notesSlides|diagrams|charts)\/.*\.(xml|rels)$/.test(name));
  const paths = relationsOf(archive, MAIN);
  const slides = findAll(partOf(archive, MAIN), "sldId").flatMap(({ attributes }) => {
    const [, id] = Object.entries(attributes).find(([key]) => key.endsWith(":id")) ?? [];
    return paths.get(id) ?? [];
  });
  return joined(slides.map((path, index) => slideText(archive, path, index + 1)));
}

function slideText(archive: Archive, path: string, number: number): string {
  const related = [...relationsOf(archive, path).values()];
  const parts = (folder: string): Element[] =>
    related.filter((each) => each.startsWith(`ppt/${folder}/`)).map((each) => partOf(archive, each));
  const shapes = shapesOf(partOf(archive, path));
  const title = shapes.find((shape) => /title/i.test(roleOf(shape)));
  return joined([
    heading(2, [`Slide ${number}`, title && shapeText(title)].filter(Boolean).join(": ")),
    ...shapes.filter((shape) => shape !== title).map(shapeText),
    ...parts("diagrams").map(shapeText),
    ...parts("charts").map(chartText),
    labelled("Speaker notes", joined(parts("notesSlides").flatMap(shapesOf).map(shapeText))),
  ]);
}

function shapesOf(slide: Element): Element[] {
  return findAll(slide, "sp", "tbl").filter((shape) => !FURNITURE.includes(roleOf(shape)));
}

function roleOf(shape: Element): string {
  return find(shape, "ph")?.attributes.type ?? "";
}

function shapeText(shape: Element): string {
  if (shape.name === "tbl") return table(childrenOf(shape, "tr").map((row) => childrenOf(row, "tc").map(shapeText)));
  const lines = findAll(shape, "p").map((paragraph) => {
    const text = findAll(paragraph, "t", "br")
      .map((run) => (run.name === "br" ? "\n" : textOf(run)))
      .join("");
    const depth = find(paragraph, "pPr")?.attributes.lvl;
    return Number(depth) > 0 ? item(depth, "-", text) : text;
  });
  return lines.filter((line) => line.trim()).join("\n");
}

/** A chart keeps a copy of its numbers. */
function chartText(chart: Element): string {
  const series = findAll(chart, "ser");
  const values = (one: Element | undefined, name: string): string[] =>
    findAll(childrenOf(one, name)[0], "v").map((value) => textOf(value));
  const rows = series.map((one) => [values(one, "tx").join(" "), ...values(one, "val")]);
  return series.length > 0 ? table([["Chart", ...values(series[0], "cat")], ...rows]) : "";
}
