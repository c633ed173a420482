import * as fc from "fast-check";
import { expect, test } from "vitest";
import { linksIn, pageOf } from "../../../src/core/inbox/links.ts";
import { withSources } from "../../../src/features/research/subagent.ts";

test("a link is found however a person wraps it", async () => {
  const wrapping = fc.constantFrom("%", "<%>", "see %.", "(%),", "[this](%)", "**%**", "||%||", "`%`", "看%。", "“%”");
  const property = fc.property(fc.webUrl({ withQueryParameters: true }), wrapping, (url, around) => {
    expect(linksIn(around.replace("%", () => url))).toContain(pageOf(url));
  });
  await fc.assert(property, { seed: 4 });
});

test("a link stands for no other page of its site", () => {
  expect(linksIn("https://example.org/a/b?c=1")).toEqual(["https://example.org/a/b?c=1"]);
});

test("a fragment and the case of the host do not make another page", () => {
  expect(pageOf(" HTTPS://Example.org/Tides#neap")).toBe("https://example.org/Tides");
});

test("only http and https addresses are pages", () => {
  for (const written of ["file:///notes.txt", "example.org", ""]) expect(pageOf(written)).toBeUndefined();
});

test("a report gains the pages that were read and that it does not cite", () => {
  const report = "See https://example.org/tides/spring.";
  expect(withSources(report, ["https://example.org/tides/spring"])).toBe(report);
  expect(withSources(report, ["https://example.org/tides"])).toBe(
    `${report}\n\nSources read:\n- <https://example.org/tides>`,
  );
});
