// One schema that a provider refuses fails the whole request, whatever was asked. So a model is shown only the part of
// JSON Schema that all of them take. It may allow more than the tool does: calls are checked by the tool's own schema.
import { memoize } from "../lib/memoize.ts";
import { isObject, referredTo, type Schema, typesOf } from "./schema.ts";

type Node = Record<string, unknown>;
type Shown = Schema & { description?: string };

const SCALARS = ["string", "number", "integer", "boolean"];
const TYPES = [...SCALARS, "array", "object", "null"];
const UNIONS = ["allOf", "anyOf", "oneOf"] as const;
/** llama.cpp spells each repetition out in its grammar, and gives up at this many. */
const MOST_REPEATS = 2000;
/** References are written out only as deep as the schema stays under this many characters. */
const LONGEST = 20_000;
const DEEPEST = 8;

const isText = (value: unknown): boolean => typeof value === "string";
const isBound = (value: unknown): boolean =>
  typeof value === "number" && Number.isInteger(value) && value >= 0 && value < MOST_REPEATS;

/** The keywords that hold no schema, each with a test of its value. Any that is not named in this file is left out. */
const PLAIN = new Map<string, (value: unknown) => boolean>([
  ...["title", "description", "format"].map((key) => [key, isText] as const),
  // That a text must not be empty goes without saying.
  ["minLength", (value) => isBound(value) && Number(value) > 1],
  ...["maxLength", "minItems", "maxItems"].map((key) => [key, isBound] as const),
  ...["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"].map((key) => [key, Number.isFinite] as const),
  ...["const", "default"].map((key) => [key, () => true] as const),
  ["multipleOf", (value) => typeof value === "number" && value > 0],
  ["uniqueItems", (value) => value === true],
  ["examples", Array.isArray],
  ["enum", (value) => Array.isArray(value) && value.length > 0],
]);

/** One object with named properties at the root, and no reference, tuple, pattern, large bound or ill-formed keyword. */
export const declarable = memoize((schema: object): object => {
  let shown = mended(schema, schema, 1);
  for (let depth = 2; depth <= DEEPEST; depth++) {
    const deeper = mended(schema, schema, depth);
    if (JSON.stringify(deeper).length > LONGEST) break;
    shown = deeper;
  }
  return asOneObject(shown);
});

/** For a provider that refuses even that: each argument is one value, or JSON text, which `readArguments` parses. */
export const flattened = memoize((schema: object): object => {
  const { properties = {}, required } = declarable(schema) as Schema;
  const flat = ({ description, ...field }: Shown): Shown => {
    const isScalar = SCALARS.includes(String(field.type));
    const hint = `${isScalar ? "Schema:" : "Write a list or an object as JSON text. Schema:"} ${JSON.stringify(field)}`;
    return { type: isScalar ? field.type : "string", description: joined(description, hint) };
  };
  return { type: "object", properties: mapValues(properties, flat), ...(required && { required }) };
});

/** No call could pass a schema that is ill-formed, so the mended one stands in for it. */
export function checkable(schema: object): object {
  return isWellFormed(schema, schema) ? schema : declarable(schema);
}

function isWellFormed(node: unknown, root: Schema): boolean {
  if (!isObject(node)) return typeof node === "boolean";
  const maps = [node.properties, node.patternProperties, node.dependentSchemas, node.$defs, node.definitions];
  const others = [node.items, node.prefixItems, node.additionalProperties, ...UNIONS.map((union) => node[union])];
  const parts = [...maps.flatMap((map) => Object.values(map ?? {})), ...others.flatMap((part) => part ?? [])];
  return (
    typesOf(node).every((type) => TYPES.includes(type)) &&
    (node.enum === undefined || listOf(node.enum).length > 0) &&
    (node.$ref === undefined || referredTo(String(node.$ref), root) !== undefined) &&
    parts.every((part) => isWellFormed(part, root))
  );
}

/** `followed` holds the references that led here. One that leads back, nowhere or too deep stands for any value. */
function mended(node: unknown, root: Schema, depth: number, followed: string[] = []): Shown {
  if (!isObject(node)) return {};
  if (typeof node.$ref === "string") {
    const { $ref, ...own } = node;
    const target = referredTo($ref, root);
    if (!isObject(target)) return mended(own, root, depth, followed);
    if ($ref === "#" || followed.includes($ref) || followed.length >= depth)
      return mended({ type: target.type, ...own }, root, depth, followed);
    return mended(combined(target, own), root, depth, [...followed, $ref]);
  }
  const mend = (part: unknown): Shown => mended(part, root, depth, followed);
  const shown: Node = {};
  for (const [key, value] of Object.entries(node)) {
    if (PLAIN.get(key)?.(value)) shown[key] = value;
    else if (key === "type") shown.type = knownType(value);
    else if (key === "properties" && isObject(value)) shown.properties = mapValues(allowed(value), mend);
    else if (key === "required" && Array.isArray(value)) shown.required = [...new Set(value.filter(isText))];
    else if (key === "additionalProperties") shown[key] = typeof value === "boolean" ? value : mend(value);
    else if (["items", "propertyNames"].includes(key) && isObject(value)) shown[key] = mend(value);
    else if (UNIONS.some((union) => union === key) && listOf(value).length > 0) shown[key] = listOf(value).map(mend);
  }
  if (shown.type === undefined) delete shown.type;
  const hints = [node.pattern && !node.format && `Matches ${node.pattern}`];

  const tuple = [...listOf(node.prefixItems), ...listOf(node.items)].map(mend);
  if (tuple.length > 0) {
    shown.items = anyOf([...tuple, ...(shown.items ? [shown.items] : [])]);
    hints.push(`In order: ${tuple.map((item) => item.description ?? item.type ?? "any value").join(", ")}`);
  }
  if (typesOf(shown).includes("array")) shown.items ??= {};

  const patterned = Object.entries(isObject(node.patternProperties) ? node.patternProperties : {});
  if (patterned.length > 0) {
    shown.additionalProperties ||= anyOf(patterned.map(([, each]) => mend(each)));
    hints.push(`Keys match ${patterned.map(([pattern]) => pattern).join(" or ")}`);
  }
  // Gemini wants every required name among the properties. Those that a condition adds are shown as optional.
  const conditional = [node.then, node.else, ...Object.values(node.dependentSchemas ?? {})].map(mend);
  const others = [
    ...conditional.flatMap(({ properties = {} }) => Object.entries(properties)),
    ...listOf(shown.required).map((name) => [String(name), {}] as const),
  ];
  for (const [name, field] of others) {
    if (!Object.hasOwn(shown.properties ?? {}, name))
      shown.properties = { ...(shown.properties as Node), [name]: field };
  }
  if (hints.some(Boolean)) shown.description = joined(shown.description, ...hints);
  return shown;
}

/** OpenAI refuses a union at the root, and Pi shows Anthropic only the root's own properties. */
function asOneObject({ allOf = [], anyOf: any = [], oneOf = [], enum: _, const: __, ...own }: Shown): Shown {
  const parts = [own, ...allOf.map(asOneObject)];
  const choices = [any, oneOf].filter((union) => union.length > 0).map((union) => union.map(asOneObject));
  const fields = [...parts, ...choices.flat()].flatMap(({ properties = {} }) => Object.entries(properties));
  const properties = [...Map.groupBy(fields, ([name]) => name)].map(([name, entries]) => {
    const stated = entries.map(([, field]) => field).filter((field) => Object.keys(field).length > 0);
    return [name, anyOf(stated)];
  });
  const needs = ({ required = [] }: Shown): string[] => required;
  const required = [
    ...parts.flatMap(needs),
    ...choices.flatMap((union) =>
      union.flatMap(needs).filter((name) => union.every((one) => needs(one).includes(name))),
    ),
  ];
  const hints = choices
    .filter((union) => union.every((one) => needs(one).some((name) => !required.includes(name))))
    .map((union) => `Give one of: ${union.map((one) => needs(one).join(" and ")).join("; ")}`);
  return {
    ...own,
    type: "object",
    properties: Object.fromEntries(properties),
    ...(required.length > 0 && { required: [...new Set(required)] }),
    ...(hints.length > 0 && { description: joined(own.description, ...hints) }),
  };
}

/** A reference's target, with what stands beside the reference. */
function combined(target: Node, own: Node): Node {
  const properties = isObject(target.properties) && isObject(own.properties);
  return {
    ...target,
    ...own,
    ...(properties && { properties: { ...(target.properties as Node), ...(own.properties as Node) } }),
    ...(Array.isArray(own.required) && { required: [...listOf(target.required), ...own.required] }),
  };
}

function knownType(type: unknown): Schema["type"] {
  const types = [...new Set([type].flat().map((each) => String(each).toLowerCase()))];
  if (types.length === 0 || !types.every((each) => TYPES.includes(each))) return undefined;
  return types.length === 1 ? types[0] : types;
}

function anyOf(schemas: object[]): Shown {
  const distinct = [...new Map(schemas.map((schema) => [JSON.stringify(schema), schema])).values()];
  return distinct.length > 1 ? { anyOf: distinct } : (distinct[0] ?? {});
}

function allowed(properties: Node): Node {
  return Object.fromEntries(Object.entries(properties).filter(([, field]) => field !== false));
}

function mapValues<From, To>(map: Record<string, From>, change: (value: From) => To): Record<string, To> {
  return Object.fromEntries(Object.entries(map).map(([name, value]) => [name, change(value)]));
}

function listOf(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

function joined(...texts: unknown[]): string {
  return texts.filter(Boolean).join(" ");
}
