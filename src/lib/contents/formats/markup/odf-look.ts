import type { Look } from "./marks.ts";
import type { Element } from "./xml.ts";

/** What a `style:text-properties` sets. A position is a word or a percentage. */
export function lookIn(properties: Element | undefined): Look {
  const {
    "style:text-position": shift = "",
    "style:text-line-through-type": type = "none",
    "style:text-line-through-style": line = type,
  } = properties?.attributes ?? {};
  return {
    superscript: /^(super|[1-9])/.test(shift),
    subscript: /^(sub|-)/.test(shift),
    strikethrough: line !== "none",
  };
}
