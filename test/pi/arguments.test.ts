import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { schemaOf } from "../../src/lib/json-schema.ts";
import { readArguments } from "../../src/pi/arguments.ts";

const reader = (schema, aliases?) => (args) =>
  readArguments(
    { type: "toolCall", id: "1", name: "t", arguments: args },
    { name: "t", description: "", schema, aliases },
  );

const row = z.object({ full_name: z.string(), age: z.int().optional() });
const step = z.discriminatedUnion("kind", [
  z.object({ kind: z.literal("wait"), seconds: z.number() }),
  z.object({ kind: z.literal("say"), text: z.string() }),
]);
const words = { command: z.string(), url: z.string() };
const fields = { ...words, text: z.string(), count: z.int(), on: z.boolean(), tags: z.array(z.string()), step };
const own = reader(
  schemaOf(z.object({ ...fields, rows: z.array(row), one: row.nullable(), map: z.record(z.string(), row) }).partial()),
  { who: "full_name", body: "text" },
);

test.each([
  [
    { count: "5", on: "true", text: 7 },
    { count: 5, on: true, text: "7" },
  ],
  [{ on: 0 }, { on: false }],
  [{ Body: "a", text: "a", TEXT: "", other: null }, { text: "a" }],
  [{ tags: '["a","b"]' }, { tags: ["a", "b"] }],
  [{ tags: "a" }, { tags: ["a"] }],
  [{ url: ["https://example.org"] }, { url: "https://example.org" }],
  [{ text: { a: [null] } }, { text: '{"a":[null]}' }],
  [{ text: '["a"]' }, { text: '["a"]' }],
  [{ rows: '[{"who":"A","age":null}]' }, { rows: [{ full_name: "A" }] }],
  [{ rows: { fullName: "A" } }, { rows: [{ full_name: "A" }] }],
  [{ one: '{"fullName":"A"}' }, { one: { full_name: "A" } }],
  [{ map: { Any_Key: { who: "A" } } }, { map: { Any_Key: { full_name: "A" } } }],
])("%j is taken as meant", (given, meant) => {
  expect(own(given)).toEqual(meant);
});

test.each([
  [{ colour: "red", enabled: false }, "cannot have colour, enabled. It takes command, url, text, count, on"],
  [{ constructor: 1 }, "cannot have constructor"],
  [{ rows: [{ who: "A", size: 1 }] }, "rows.0 cannot have size. It takes full_name, age"],
  [{ one: { who: "A", size: 1 } }, "one cannot have size"],
  [{ step: { kind: "say", text: "a", seconds: 1 } }, "step cannot have seconds"],
  [{ text: "a", body: "b" }, "text and body, which both mean text but differ"],
  [{ rows: [{ full_name: null }] }, "rows.0.full_name cannot be null"],
  [{ tags: ["a", null] }, "tags.1 cannot be null"],
  [{ step: { kind: "wait", seconds: "" } }, "step.seconds must be"],
  [{ count: 2.5 }, "count must be a whole number"],
  [{ count: true }, "count must be"],
  [{ text: 2 ** 60 }, "too many digits"],
  [{ tags: "[12345678901234567890]" }, "too many digits"],
  [{ tags: "['a', 'b']" }, "not valid JSON"],
  [{ command: ["bash", "-lc", "ls"] }, "command must be one text"],
  [{ url: { href: "https://example.org" } }, "url must be one text"],
  [{ tags: "a, b" }, "must be a JSON list"],
  [{ tags: [{ label: "a" }] }, "tags.0"],
])("%j is refused by name", (given, error) => {
  expect(() => own(given)).toThrow(error);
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
    replacement: z.string().min(0),
    rows: z.array(z.object({ note: z.string().optional() })),
  });
  const read = reader(schemaOf(optional.partial().extend({ content: z.string() })));
  const blanks = { text: "", when: null, line: 0, wait: 0, id: 0, level: "" };
  const real = { content: "", start: 0, owner: null, replacement: "" };
  expect(read({ ...blanks, ...real, rows: [{ note: "" }] })).toEqual({ ...real, rows: [{}] });
});

const node = { type: "object", properties: { name: { type: "string" }, next: { $ref: "#/$defs/node" } } };
const properties = {
  note: { type: "string" },
  size: { type: "integer" },
  state: { type: "string", enum: ["open"] },
  body: { type: "object", required: false },
  node: { anyOf: [{ allOf: [{ $ref: "#/$defs/node" }] }, { type: "null" }] },
};
const server = (more = {}) => reader({ type: "object", properties, $defs: { node }, ...more });

test("a server's tool is sent an empty text wherever one fits", () => {
  const kept = { note: "", node: { next: { name: "" } } };
  expect(server()({ ...kept, size: "", state: "" })).toEqual(kept);
});

test("a server's tool gets further keys only where its schema allows them", () => {
  expect(() => server()({ extra: 1 })).toThrow("cannot have extra");
  expect(() => server({ additionalProperties: false })({ extra: 1 })).toThrow("cannot have extra");
  expect(() => server()({ node: { next: { extra: 1 } } })).toThrow("node.next cannot have extra");
  expect(server({ additionalProperties: true })({ extra: "" })).toEqual({ extra: "" });
  expect(server({ patternProperties: { "^x-": { type: "array" } } })({ "x-a": "[1]" })).toEqual({ "x-a": [1] });
  expect(server({ anyOf: [{ required: ["note"] }, { required: ["size"] }] })({ size: 1 })).toEqual({ size: 1 });
});

test("an object of any keys arrives whole, also when it is sent as JSON text", async () => {
  const leaf = fc.oneof(fc.string(), fc.integer(), fc.constant(null), fc.array(fc.string()));
  const property = fc.property(fc.dictionary(fc.string(), leaf, { noNullPrototype: true }), (body) => {
    expect(server()({ body })).toEqual({ body });
    expect(server()({ body: JSON.stringify(body) })).toEqual({ body });
  });
  await fc.assert(property, { seed: 1 });
});

test("arguments that the provider's client found cut short are refused, however well they fit", () => {
  const tool = { name: "forget", description: "", schema: { type: "object", properties: { id: { type: "number" } } } };
  const call = { name: "forget", arguments: { id: 2 }, argumentsError: "cut short" };
  expect(() => readArguments(call, tool)).toThrow("cut short");
});
