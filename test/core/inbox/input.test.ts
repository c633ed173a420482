import * as fc from "fast-check";
import { expect, test } from "vitest";
import { distrusted, newContext } from "../../../src/core/inbox/input.ts";

test("a context names a source only while all its untrusted text is from there", async () => {
  const property = fc.property(fc.array(fc.constantFrom("a", "b", undefined), { minLength: 1 }), (sources) => {
    const { untrusted, onlyFrom } = sources.reduce(
      (context, source) => distrusted(context, source),
      newContext("e", 0),
    );
    expect([untrusted, onlyFrom]).toEqual([true, new Set(sources).size === 1 ? sources[0] : undefined]);
  });
  await fc.assert(property, { seed: 1 });
});
