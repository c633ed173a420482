import { memoize } from "../lib/memoize.ts";

/** The keywords of JSON Schema that are read here. */
interface Schema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, Schema>;
  required?: string[];
  items?: Schema;
  anyOf?: Schema[];
  oneOf?: Schema[];
  enum?: unknown[];
  minimum?: number;
  exclusiveMinimum?: number;
  pattern?: string;
}

const BOUNDS = ["minLength", "maxLength", "minItems", "maxItems"];
/** llama.cpp spells each repetition out in its grammar, and gives up at this many. */
const MOST_REPEATS = 2000;
/** Their keys are names, which may spell a keyword. */
const SCHEMA_MAPS = ["properties", "patternProperties", "$defs", "definitions"];
const DATA = ["enum", "const", "default", "examples"];

/** A schema that llama.cpp can compile: no large bounds, and patterns only as a hint. Calls are checked by the whole. */
export const declarable = memoize((schema: object): object => simplified(schema) as object);

function simplified(node: unknown): unknown {
  if (Array.isArray(node)) return node.map(simplified);
  if (!isObject(node)) return node;
  const { pattern, ...rest } = node;
  const kept = Object.entries(rest).flatMap(([key, value]) => {
    if (BOUNDS.includes(key) && Number(value) >= MOST_REPEATS) return [];
    if (DATA.includes(key)) return [[key, value]];
    if (!SCHEMA_MAPS.includes(key) || !isObject(value)) return [[key, simplified(value)]];
    return [[key, Object.fromEntries(Object.entries(value).map(([name, each]) => [name, simplified(each)]))]];
  });
  const hint = pattern && !node.format ? { description: `${node.description ?? ""} Matches ${pattern}`.trim() } : {};
  return { ...Object.fromEntries(kept), ...hint };
}

/** Models fill in optional arguments with "", null or 0. Those count as left out, unless null or 0 is a real value. */
export function withoutBlanks(value: unknown, { properties, required = [], items }: Schema): unknown {
  if (Array.isArray(value)) return value.map((item) => withoutBlanks(item, items ?? {}));
  if (!isObject(value) || !properties) return value;
  const kept = Object.entries(value).flatMap(([name, given]) => {
    const field = Object.hasOwn(properties, name) ? properties[name] : undefined;
    if (!field) return [[name, given]];
    return !required.includes(name) && isBlank(given, field) ? [] : [[name, withoutBlanks(given, field)]];
  });
  return Object.fromEntries(kept);
}

function isBlank(value: unknown, field: Schema): boolean {
  if (value === "") return true;
  return (value === null || value === 0) && !(field.anyOf ?? field.oneOf ?? [field]).some((each) => takes(each, value));
}

function takes({ type, enum: choices, minimum = 0, exclusiveMinimum = -1 }: Schema, value: null | 0): boolean {
  if (choices) return choices.includes(value);
  const types = [type].flat();
  if (value === null) return types.includes("null");
  const isNumber = !type || types.includes("number") || types.includes("integer");
  return isNumber && minimum <= 0 && exclusiveMinimum < 0;
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
