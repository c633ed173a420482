import * as fc from "fast-check";
import { expect, test } from "vitest";
import { masker } from "../../../src/lib/browser/masking.ts";
import { Shown } from "../../../src/lib/browser/shown.ts";

const SEEDED = { seed: 30, numRuns: 200 };

test("scrolling down shows each line of a page once, within the room", () => {
  const lengths = fc.array(fc.integer({ min: 0, max: 80 }), { minLength: 1, maxLength: 60 });
  const property = fc.property(lengths, fc.integer({ min: 100, max: 500 }), (sizes, room) => {
    const lines = sizes.map((size, at) => `- ${at} ${"x".repeat(size)}`);
    const shown = new Shown();
    const parts = [shown.after({ action: "look" }, "page", lines, room)];
    while (!shown.isAtEnd) parts.push(shown.after({ action: "scroll", to: "down" }, "page", lines, room));
    const own = parts.map((part) => part.replace(/\n\[Lines .*/, ""));
    expect(own.join("\n").split("\n")).toEqual(lines);
    expect(own.every(({ length }) => length <= room)).toBe(true);
  });
  fc.assert(property, SEEDED);
});

test("a secret is masked as it is, in JSON, and in each part of an address", () => {
  const property = fc.property(
    fc.string({ maxLength: 12, unit: "grapheme" }),
    fc.string({ maxLength: 8 }),
    (odd, ascii) => {
      const secret = `Qz${odd}${ascii}zQ`;
      const spellings = [
        secret,
        JSON.stringify(secret),
        encodeURIComponent(secret),
        new URLSearchParams({ p: secret }),
      ];
      expect(masker([secret])(spellings.join(" "))).toBe('[secret] "[secret]" [secret] p=[secret]');
    },
  );
  fc.assert(property, SEEDED);
});
