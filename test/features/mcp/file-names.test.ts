import * as fc from "fast-check";
import { expect, test } from "vitest";
import { fileName } from "../../../src/features/mcp/file-names.ts";

test("whatever a server calls a file, its name is one plain, short and unused part of a path", async () => {
  const piece = fc.oneof(fc.constantFrom("..", "/", "\\", "%2F", "%00", "%", "-", "𠀀".repeat(70)), fc.string());
  const text = fc.array(piece).map((pieces) => pieces.join(""));
  const property = fc.property(text, text, (name, mimeType) => {
    const first = fileName({ name, mimeType }, []);
    expect(first).toMatch(/^[^./\\\0-][^/\\\0]*$/);
    expect(Buffer.byteLength(first)).toBeLessThan(250);
    expect(fileName({ name, mimeType }, [first])).not.toBe(first);
  });
  await fc.assert(property, { seed: 1 });
});
