import { expect, test } from "vitest";
import { z } from "zod";
import { schemaOf } from "../../src/lib/json-schema.ts";
import { declarable, withoutBlanks } from "../../src/pi/schema.ts";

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

test("blanks in optional arguments count as left out, and real values stay", () => {
  const optional = z.object({
    text: z.string(),
    when: z.string(),
    line: z.number().min(1),
    wait: z.number().positive(),
    id: z.string(),
    level: z.enum(["low"]),
    start: z.number().min(0),
    owner: z.string().nullable(),
    rows: z.array(z.object({ note: z.string().optional() })),
  });
  const schema = schemaOf(optional.partial().extend({ content: z.string() }));
  const blanks = { text: "", when: null, line: 0, wait: 0, id: 0, level: "" };
  const real = { content: "", start: 0, owner: null };
  expect(withoutBlanks({ ...blanks, ...real, rows: [{ note: "" }] }, schema)).toEqual({ ...real, rows: [{}] });
});
