// A call runs with all that the model meant, or not at all. Errors name arguments and never repeat their values.
import { isDeepStrictEqual } from "node:util";
import { validateToolArguments } from "@earendil-works/pi-ai";
import { isOwnSchema } from "../lib/json-schema.ts";
import { explain } from "../lib/problem.ts";
import { alternativesOf, isObject, type Schema, typesOf } from "./schema.ts";
import type { ToolCall, ToolSpec } from "./tools.ts";

type Path = (string | number)[];
type Fields = Record<string, unknown>;

/** Arguments for which JSON text is never what was meant. */
const NEVER_JSON = ["command", "cwd", "path", "file", "url"];

/** The arguments under the tool's own names and types. Throws if any would be lost or changed in meaning. */
export function readArguments(call: ToolCall, tool: ToolSpec): unknown {
  const meant = call.argumentsError
    ? call.arguments
    : read(tool, tool.prepare?.(structuredClone(call.arguments)) ?? call.arguments, tool.schema, []);
  const given = { ...call, type: "toolCall", id: "", arguments: meant as never } as const;
  try {
    const checked = validateToolArguments({ ...tool, parameters: tool.schema }, given);
    requireSameMeaning(meant, checked, []);
    return checked;
  } catch (error) {
    // Pi goes on to repeat the arguments, which the model has already.
    throw new Error(explain(error).split("\n\nReceived arguments")[0]);
  }
}

/** Mends names, blanks and JSON text. Pi then converts single values, and checks the whole. */
function read(tool: ToolSpec, given: unknown, schema: Schema | undefined, path: Path): unknown {
  const shapes = alternativesOf(schema, tool.schema);
  const value = reshaped(given, shapes, path);
  if (typeof value !== "object" || value === null) return value;
  const ofType = shapes.filter((shape) => allows(shape, Array.isArray(value) ? "array" : "object"));
  const likely = isObject(value) ? ofType.filter((shape) => hasTagsOf(shape, value)) : ofType;
  const readings: unknown[] = [];
  const errors: unknown[] = [];
  for (const shape of likely.length > 0 ? likely : ofType) {
    try {
      const reading = Array.isArray(value)
        ? value.map((item, index) => read(tool, item, itemAt(shape, index), [...path, index]))
        : fieldsOf(tool, value as Fields, shape, path);
      if ((shape.required ?? []).every((name) => Object.hasOwn(reading, name))) return reading;
      readings.push(reading);
    } catch (error) {
      errors.push(error);
    }
  }
  if (readings.length === 0 && errors.length > 0) throw errors[0];
  return readings[0] ?? value;
}

function fieldsOf(tool: ToolSpec, given: Fields, shape: Schema, path: Path): Fields {
  const { properties = {}, required = [] } = shape;
  const names = Object.keys(properties);
  const fields = new Map<string, { key: string; value: unknown }>();
  const unknown: string[] = [];
  // The tool's own names go first, and blanks last, so that a blank under another name gives way.
  const rank = ([key, value]: [string, unknown]): number => (names.includes(key) ? 0 : isEmpty(value) ? 2 : 1);
  for (const [key, raw] of Object.entries(given).sort((a, b) => rank(a) - rank(b))) {
    const name = names.includes(key) ? key : nameFor(tool, key, names);
    const extra = name === key ? undefined : extraOf(tool, key, shape, path);
    if (extra && !(name && required.includes(name) && !fields.has(name))) {
      fields.set(key, { key, value: read(tool, raw, extra, [...path, key]) });
      continue;
    }
    const earlier = name && fields.get(name);
    if ((earlier || !name) && isEmpty(raw)) continue;
    if (!name) unknown.push(key);
    else if (required.includes(name) || !isBlank(tool, raw, properties[name])) {
      const value = read(tool, raw, properties[name], [...path, name]);
      if (earlier && !isDeepStrictEqual(earlier.value, value)) {
        throw refusal(path, `has ${earlier.key} and ${key}, which both mean ${name} but differ. Give only ${name}`);
      }
      fields.set(name, { key, value });
    }
  }
  if (unknown.length > 0) {
    throw refusal(path, `cannot have ${unknown.join(", ")}. It takes ${names.join(", ") || "no arguments"}`);
  }
  return Object.fromEntries([...fields].map(([name, { value }]) => [name, value]));
}

function nameFor(tool: ToolSpec, key: string, names: string[]): string | undefined {
  const bare = (name: string): string => name.toLowerCase().replace(/(?<=.)[_-]/g, "");
  const spelt = names.filter((name) => bare(name) === bare(key));
  if (spelt.length > 0) return spelt.length === 1 ? spelt[0] : undefined;
  return Object.entries(tool.aliases ?? {}).find(
    ([alias, name]) => bare(alias) === bare(key) && names.includes(name),
  )?.[1];
}

/** The schema of a key that `properties` does not list. Silence is no permission: zod and most servers drop it. */
function extraOf(tool: ToolSpec, key: string, shape: Schema, path: Path): Schema | undefined {
  const { properties, patternProperties, additionalProperties = shape.unevaluatedProperties } = shape;
  const patterned = Object.entries(patternProperties ?? {}).find(([pattern]) => new RegExp(pattern, "u").test(key));
  if (patterned) return patterned[1];
  if (additionalProperties !== undefined) return additionalProperties === true ? {} : additionalProperties || undefined;
  // Servers write an object of any keys with empty `properties` too.
  const listsNone =
    !properties || (!isOwnSchema(tool.schema) && path.length > 0 && Object.keys(properties).length === 0);
  return listsNone && !patternProperties ? {} : undefined;
}

/**
 * Models fill in optional arguments with "", null or 0. Those count as left out, unless they are real values. In our
 * own schemas "" is one only with `.min(0)`. In a server's it may clear a field, so it is one wherever it fits.
 */
function isBlank(tool: ToolSpec, value: unknown, field: Schema | undefined): boolean {
  if (!isEmpty(value) && value !== 0) return false;
  const isOwn = isOwnSchema(tool.schema);
  return !alternativesOf(field, tool.schema).some((shape) => {
    const { minLength, pattern = "", format, minimum = 0, exclusiveMinimum = -1 } = shape;
    const choices = choicesOf(shape);
    if (choices) return choices.includes(value) || (value === 0 && choices.includes("0"));
    if (value === null) return allows(shape, "null");
    if (value === "" && isOwn) return minLength === 0;
    if (value === "") return allows(shape, "string") && !minLength && !format && new RegExp(pattern, "u").test("");
    if (allows(shape, "boolean") || (!isOwn && allows(shape, "string"))) return true;
    return (allows(shape, "number") || allows(shape, "integer")) && minimum <= 0 && exclusiveMinimum < 0;
  });
}

/** Turns JSON text into the list or object that is wanted, or the reverse, and one item into a list of one. */
function reshaped(value: unknown, shapes: Schema[], path: Path): unknown {
  const wants = (type: string): boolean => shapes.some((shape) => allows(shape, type));
  const type = Array.isArray(value) ? "array" : typeof value;
  if (value === null || wants(type) || (type === "number" && wants("integer"))) return value;
  if (typeof value === "string" && (wants("array") || wants("object"))) {
    if (/^\s*[[{]/.test(value)) {
      const parsed = parse(value, path);
      const isTextItem = shapes.some((shape) => typesOf(itemAt(shape, 0) ?? {}).includes("string"));
      return isObject(parsed) && !wants("object") && isTextItem ? [value] : reshaped(parsed, shapes, path);
    }
    // It may be one item or several.
    if (wants("array") && /^(null)?$|[,\n]/.test(value)) throw refusal(path, "must be a JSON list");
  }
  // Objects in a list of texts, such as a button's options, are a mistake about the shape.
  const name = path.at(-1);
  if (typeof value === "object" && wants("string") && typeof name === "string") {
    if (!NEVER_JSON.includes(name)) return JSON.stringify(value);
    if (Array.isArray(value) && value.length === 1 && typeof value[0] === "string") return value[0];
    if (!wants("array")) throw refusal(path, "must be one text, not a list or an object");
  }
  const onlyLists = shapes.every((shape) => typesOf(shape).every((each) => each === "array" || each === "null"));
  return wants("array") && onlyLists ? [value] : value;
}

function parse(text: string, path: Path): unknown {
  let isExact = true;
  let value: unknown;
  try {
    value = JSON.parse(text, (_, part) => {
      isExact &&= !isRounded(part);
      return part;
    });
  } catch {
    throw refusal(path, "is not valid JSON. Give the list or object itself");
  }
  if (!isExact) throw refusal(path, "has a number with too many digits to keep. Put it in quotes");
  return value;
}

/** Pi makes a value fit at any price: null becomes "null", 0 or false, and 2.5 becomes 2. */
function requireSameMeaning(given: unknown, checked: unknown, path: Path): void {
  if (given === checked) return;
  if (given && checked && typeof given === "object" && typeof checked === "object") {
    for (const [key, value] of Object.entries(given)) {
      requireSameMeaning(value, (checked as Fields)[key], [...path, key]);
    }
    return;
  }
  if (given === null) throw refusal(path, "cannot be null. Give a value");
  if (isRounded(given) || isRounded(checked)) throw refusal(path, "has too many digits to keep as a number");
  const text = String(given).trim().toLowerCase();
  if (text === String(checked)) return;
  if (typeof checked === "number" && /\d/.test(text) && Number(text) === checked) return;
  if (typeof checked === "boolean" && text === String(Number(checked))) return;
  const wanted = Number.isInteger(checked) && Number(text) % 1 ? "a whole number" : `of the type that its schema gives`;
  throw refusal(path, `must be ${wanted}`);
}

function refusal(path: Path, problem: string): Error {
  return new Error(`Refused, and nothing was done: ${path.join(".") || "this call"} ${problem}.`);
}

function allows(shape: Schema, type: string): boolean {
  const types = typesOf(shape);
  return types.length === 0 || types.includes(type);
}

function choicesOf(shape: Schema): unknown[] | undefined {
  return shape.const === undefined ? shape.enum : [shape.const];
}

/** Whether the fields that tell a union's members apart are this member's. */
function hasTagsOf({ properties = {} }: Schema, value: Fields): boolean {
  return Object.entries(properties).every(
    ([name, field]) => isEmpty(value[name] ?? null) || (choicesOf(field)?.includes(value[name]) ?? true),
  );
}

function itemAt({ items, prefixItems }: Schema, index: number): Schema | undefined {
  return Array.isArray(items) ? items[index] : (prefixItems?.[index] ?? items);
}

function isEmpty(value: unknown): boolean {
  return value === null || value === "";
}

function isRounded(value: unknown): boolean {
  return Number.isInteger(value) && !Number.isSafeInteger(value);
}
