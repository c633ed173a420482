import type { Run } from "./marks.ts";
import { child, type Element, textOf } from "./xml.ts";

export const RUNS = ["a:r", "a:fld", "a:br"];

/** A run of a slide's text, or of a shape's. `addressOf` gives the address that a relation's id stands for. */
export function runOf(run: Element, addressOf: (id: string | undefined) => string | undefined): Run {
  const look = child(run, "a:rPr");
  const { baseline = "0", strike = "noStrike" } = look?.attributes ?? {};
  const shift = Number.parseInt(baseline, 10);
  return {
    text: run.name === "a:br" ? "\n" : textOf(child(run, "a:t")),
    address: addressOf(child(look, "a:hlinkClick")?.attributes["r:id"]),
    superscript: shift > 0,
    subscript: shift < 0,
    strikethrough: strike !== "noStrike",
  };
}
