import * as fc from "fast-check";
import { expect, test } from "vitest";
import { backlogOf } from "../../../src/features/groups/remarks.ts";

test("a backlog is the newest remarks that fit, whole and in order, and counts the others", async () => {
  const property = fc.property(fc.array(fc.nat(60)), fc.nat(200), (sizes, window) => {
    const texts = sizes.map((size, index) => `said ${index} ${"x".repeat(size)}`);
    const remarks = texts.map((text) => ({ text, images: [] }));
    const { text } = backlogOf(remarks, window);
    const kept = text.match(/^said .*/gm) ?? [];
    const lost = Number(/(\d+) earlier remark/.exec(text)?.[1] ?? 0);
    expect(kept).toEqual(texts.slice(lost));
    expect(kept.join("").length).toBeLessThanOrEqual(window * 2);
    if (lost > 0) expect(texts.slice(lost - 1).join("").length).toBeGreaterThan(window * 2);
  });
  await fc.assert(property, { seed: 4 });
});

test("images take room too", () => {
  const remarks = ["old.png", "new.png"].map((path) => ({ text: "Look.", images: [{ path, mimeType: "image/png" }] }));
  expect(backlogOf(remarks, 4000).images.map(({ path }) => path)).toEqual(["new.png"]);
});
