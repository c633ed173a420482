import { expect, test } from "vitest";
import { z } from "zod";
import { schemaOf } from "../../src/lib/json-schema.ts";
import { declarable } from "../../src/pi/schema.ts";

test("a declared schema has no pattern or large bound, and keeps fields that are named like one", () => {
  const parameters = z.object({
    pattern: z.string().max(20_000),
    ids: z.array(z.string().regex(/^\d+$/).max(20)).max(5000),
  });
  expect(declarable(schemaOf(parameters)).properties).toEqual({
    pattern: { type: "string" },
    ids: { type: "array", items: { type: "string", maxLength: 20, description: "Matches ^\\d+$" } },
  });
});
