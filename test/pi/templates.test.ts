// biome-ignore-all lint/suspicious/noTemplateCurlyInString: these are Pi's placeholders
import * as fc from "fast-check";
import { expect, test } from "vitest";
import {
  parseCommandArgs,
  substituteArgs,
} from "../../node_modules/@earendil-works/pi-coding-agent/dist/core/prompt-templates.js";
import { expandTemplate } from "../../src/pi/extensions/templates.ts";

const joined = (...parts: string[]) =>
  fc.array(fc.constantFrom(...parts), { minLength: 1 }).map((list) => list.join(""));

test("a template expands as it does in Pi", async () => {
  const template = joined(
    "$1|",
    "$2|",
    "$0|",
    "$@|",
    "$ARGUMENTS|",
    "${3:-x}",
    "${@:-y}",
    "${@:2}",
    "${@:0:2}",
    "${@:1:0}",
  );
  const line = joined("a", " ", "\n", '"', "'", "\\", "$1");
  await fc.assert(
    fc.property(template, line, (text, words) => {
      expect(expandTemplate(text, words)).toBe(substituteArgs(text, parseCommandArgs(words)));
    }),
    { seed: 1, numRuns: 2000 },
  );
});

test("words that a template has no place for follow it", () => {
  expect(expandTemplate("Review it.", "be brief")).toBe("Review it.\n\nbe brief");
});
