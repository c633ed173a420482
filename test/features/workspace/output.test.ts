import * as fc from "fast-check";
import { expect, it } from "vitest";
import { Output } from "../../../src/features/workspace/running/output.ts";
import { MAX_RESULT_CHARS } from "../../../src/lib/files/pages.ts";

it("stays bounded and shows no piece of a secret, wherever chunks and cuts fall", async () => {
  const sizes = {
    secret: fc.integer({ min: 8, max: 5000 }),
    total: fc.nat(200_000),
    chunk: fc.integer({ min: 500, max: 90_000 }),
  };
  const property = fc.property(fc.record(sizes), ({ secret, total, chunk }) => {
    const value = `<${"§".repeat(secret)}>`;
    const text = `${value} and `.repeat(Math.ceil(total / secret));
    const output = new Output();
    for (let start = 0; start < text.length; start += chunk) output.add(text.slice(start, start + chunk));
    const shown = output.text((raw) => raw.replaceAll(value, "[hidden]"));
    expect(shown).not.toMatch(/[<§>]/);
    expect(shown.length).toBeLessThan(MAX_RESULT_CHARS + 200);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

it("gives short output back unchanged", async () => {
  const property = fc.property(fc.array(fc.string()), (chunks) => {
    const output = new Output();
    for (const chunk of chunks) output.add(chunk);
    expect(output.text((text) => text)).toBe(chunks.join(""));
  });
  await fc.assert(property, { seed: 1 });
});
