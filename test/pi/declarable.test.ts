import * as fc from "fast-check";
import { expect, test } from "vitest";
import { z } from "zod";
import { schemaOf } from "../../src/lib/json-schema.ts";
import { readArguments } from "../../src/pi/arguments.ts";
import { checkable, declarable } from "../../src/pi/declarable.ts";
import { converse, failing, tool } from "./conversation.ts";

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

const text = { type: "string" };
const number = { type: "number" };
const object = (properties, more = {}) => ({ type: "object", properties, ...more });
const tree = object({ children: { type: "array", items: { $ref: "#/$defs/tree" } } });

test.each([
  ["an array without items", { type: ["array", "null"] }, { type: ["array", "null"], items: {} }],
  ["such an array in a union", { anyOf: [{ type: "array" }, text] }, { anyOf: [{ type: "array", items: {} }, text] }],
  [
    "a tuple",
    { type: "array", items: [text, number] },
    { type: "array", items: { anyOf: [text, number] }, description: "In order: string, number" },
  ],
  [
    "a newer tuple",
    { type: "array", prefixItems: [text, text], items: false },
    { type: "array", items: text, description: "In order: string, string" },
  ],
  ["a reference with a keyword beside it", { $ref: "#/$defs/text", minLength: 2 }, { ...text, minLength: 2 }],
  ["a reference to nothing", { $ref: "#/$defs/%gone", description: "Any" }, { description: "Any" }],
  [
    "a reference to itself",
    { $ref: "#/$defs/tree" },
    object({ children: { type: "array", items: { type: "object" } } }),
  ],
  [
    "an early draft's keywords",
    { ...number, required: true, minimum: 0, exclusiveMinimum: true },
    { ...number, minimum: 0 },
  ],
  ["a type of another language", { type: "int", description: null, enum: [] }, {}],
  ["a property that is no schema", object({ type: "object", any: true, none: false }), object({ type: {}, any: {} })],
  [
    "a required name with no property",
    { type: "object", required: ["a", "a"] },
    object({ a: {} }, { required: ["a"] }),
  ],
  [
    "keys by pattern",
    { type: "object", patternProperties: { "\\p{L}": text } },
    { type: "object", additionalProperties: text, description: "Keys match \\p{L}" },
  ],
])("%s is declared in a form that providers take", (_, field, shown) => {
  expect(declarable(object({ field }, { $defs: { text, tree } }))).toEqual(object({ field: shown }));
});

test("a union at the root becomes one object that says what to give, and calls are checked by the union", () => {
  const schema = object({ id: text, name: text }, { oneOf: [{ required: ["id"] }, { required: ["name"] }] });
  expect(declarable(schema)).toEqual(object({ id: text, name: text }, { description: "Give one of: id; name" }));
  const read = (args) => readArguments({ name: "get", arguments: args }, tool("get", { schema }));
  expect(read({ id: "1" })).toEqual({ id: "1" });
  expect(() => read({})).toThrow();
});

test.each([{ type: "int" }, { $ref: "#/$defs/gone" }, "object", null, { enum: [] }, { anyOf: [{ type: "int" }] }])(
  "a tool with the ill-formed field %j can still be called",
  (field) => {
    const schema = checkable(object({ field }));
    expect(readArguments({ name: "get", arguments: { field: 1 } }, tool("get", { schema }))).toEqual({ field: 1 });
  },
);

test("a well-formed schema checks calls as it stands", () => {
  const schema = object({ tree: { $ref: "#/$defs/tree" }, id: { ...text, pattern: "^a" } }, { $defs: { tree } });
  expect(checkable(schema)).toBe(schema);
});

test("the arguments of every branch at the root are shown, and only those that all need are required", () => {
  const branch = (kind) => object({ kind: { const: kind }, [kind]: text }, { required: ["kind"] });
  const schema = { allOf: [{ $ref: "#/$defs/both" }], $defs: { both: { anyOf: [branch("a"), branch("b")] } } };
  const kind = { anyOf: [{ const: "a" }, { const: "b" }] };
  expect(declarable(schema)).toEqual(object({ kind, a: text, b: text }, { required: ["kind"] }));
});

test("references that multiply are written out only so far", () => {
  const level = (at) => object(Object.fromEntries([..."abcdef"].map((name) => [name, { $ref: `#/$defs/${at + 1}` }])));
  const shown = declarable({
    ...level(0),
    $defs: Object.fromEntries(Array.from({ length: 30 }, (_, at) => [at, level(at)])),
  });
  expect(JSON.stringify(shown).length).toBeLessThan(20_000);
  expect(shown.properties.f.properties.f.type).toBe("object");
});

test("whatever a server calls a schema, what is declared keeps the providers' rules at every depth", async () => {
  const { schema } = fc.letrec((tie) => {
    const orJunk = (value) => fc.oneof({ weight: 4, arbitrary: value }, fc.jsonValue({ maxDepth: 1 }));
    const part = orJunk(fc.oneof({ maxDepth: 3 }, fc.constant(text), tie("schema")));
    const parts = orJunk(fc.array(part, { maxLength: 2 }));
    const name = fc.constantFrom("a", "type", "$ref", "items");
    const named = orJunk(fc.dictionary(name, part, { maxKeys: 2 }));
    const keywords = {
      ...{ type: orJunk(fc.constantFrom("array", "object", ["array", "null"])), required: orJunk(fc.array(name)) },
      ...{ properties: named, $defs: named, dependentSchemas: named, patternProperties: named, not: part, else: part },
      ...{ items: fc.oneof(part, parts), anyOf: parts, oneOf: parts, allOf: parts, enum: orJunk(fc.array(name)) },
      $ref: orJunk(fc.constantFrom("#", "#/$defs/a", "#/properties/a", "other.json")),
    };
    return { schema: fc.record(keywords, { requiredKeys: [] }) };
  });
  const check = (node) => {
    expect(node.constructor).toBe(Object);
    expect(Object.keys(node).filter((key) => /^\$|^pattern|^not$/.test(key))).toEqual([]);
    if ([node.type].flat().includes("array")) expect(node.items).toBeDefined();
    for (const name of node.required ?? []) expect(Object.keys(node.properties)).toContain(name);
    const unions = [node.anyOf, node.oneOf, node.allOf].flatMap((union) => union ?? []);
    for (const part of [...Object.values(node.properties ?? {}), ...unions, ...(node.items ? [node.items] : [])])
      check(part);
  };
  await fc.assert(
    fc.property(schema, (given) => {
      const shown = declarable(given);
      expect(shown).toMatchObject({ type: "object", properties: {} });
      expect(Object.keys(shown).filter((key) => /Of$|^enum$/.test(key))).toEqual([]);
      check(shown);
    }),
    { seed: 1, numRuns: 60 },
  );
});

test.for([
  ["names the tool", "Invalid schema for function 'odd': unheard of", "array"],
  ["names no tool", "reference to undefined schema at properties.list", "string"],
])(
  "a schema that is still refused is declared flat from then on, when the error %s",
  async ([, error, other], context) => {
    const { say, play, requests } = await converse(context);
    const schema = object({ list: { type: "array", items: number } });
    const tools = [tool("odd", { schema }), tool("other", { schema })];
    const typesIn = ({ body }) => body.tools.map((each) => each.function.parameters.properties.list.type);
    const replies = [{ toolCalls: [{ name: "odd", args: { list: "[1, 2]" } }] }];
    play((request) => (typesIn(request)[0] === "array" ? failing(400, error) : (replies.shift() ?? "Done.")));
    expect(await say("Hello", { tools })).toMatchObject({ said: "Done.", calls: [{ args: { list: [1, 2] } }] });
    const asked = requests.length;
    await say("Again", { tools });
    expect(requests.slice(asked).map(typesIn)).toEqual([["string", other]]);
  },
);

test("a refused declaration that the transcript still holds is left behind", async (context) => {
  const { say, hosted } = await converse(context, { model: "openai/gpt-6.2-sol" });
  await say("Hello", { tools: [tool("odd")] });
  hosted.script = (body) =>
    JSON.stringify(body).includes("Does odd") ? failing(400, "Invalid schema for function 'odd'") : { text: "Done." };
  expect(await say("Again")).toMatchObject({ said: "Done.", repairs: [] });
});
