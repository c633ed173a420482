import querystring from "node:querystring";
import { memoize } from "../lib/memoize.ts";

/** The keywords of JSON Schema that are read here. */
export interface Schema {
  $ref?: string;
  type?: string | string[];
  properties?: Record<string, Schema>;
  patternProperties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  unevaluatedProperties?: Schema | boolean;
  required?: string[];
  items?: Schema | Schema[];
  prefixItems?: Schema[];
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  then?: Schema;
  else?: Schema;
  dependentSchemas?: Record<string, Schema>;
  enum?: unknown[];
  const?: unknown;
  minimum?: number;
  exclusiveMinimum?: number;
  minLength?: number;
  pattern?: string;
  format?: string;
}

/** For a small window: without the arguments that are marked `seldom`. */
export const briefly = memoize((schema: object): object =>
  JSON.parse(JSON.stringify(schema), (_, value) => (isObject(value) && value.seldom === true ? undefined : value)),
);

/** The shapes that a value may have, each with its references followed and its `allOf` merged. */
export function alternativesOf(schema: Schema | undefined, root: Schema, followed: string[] = []): Schema[] {
  const { $ref, allOf = [], anyOf, oneOf, ...own } = schema ?? {};
  // Some servers write `required: true` on a field, as early drafts did.
  if (!Array.isArray(own.required)) own.required = [];
  if ($ref && followed.includes($ref)) return [];
  const expand = (part?: Schema): Schema[] => alternativesOf(part, root, $ref ? [...followed, $ref] : followed);
  // Whether a condition holds is left to the check. Here its properties only have to be known.
  const conditional = [own.then, own.else, ...Object.values(own.dependentSchemas ?? {})]
    .flatMap((part) => (part ? expand(part) : []))
    .flatMap(({ properties = {} }) => Object.keys(properties).map((name) => [{ properties: { [name]: {} } }]));
  const parts = [
    ...($ref ? [expand(referredTo($ref, root))] : []),
    ...allOf.map(expand),
    ...[anyOf, oneOf].flatMap((union) => (union ? [union.flatMap(expand)] : [])),
    ...conditional,
  ];
  return parts.reduce((shapes, part) => shapes.flatMap((a) => part.map((b) => merged(a, b))), [own]);
}

export function referredTo(reference: string, root: Schema): Schema | undefined {
  const steps = querystring.unescape(reference).split("/");
  if (steps.shift() !== "#") return undefined;
  const keys = steps.map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"));
  return keys.reduce<unknown>((node, key) => Object(node)[key], root) as Schema | undefined;
}

function merged(a: Schema, b: Schema): Schema {
  const properties = { ...a.properties };
  for (const [name, field] of Object.entries(b.properties ?? {})) properties[name] = { ...properties[name], ...field };
  const required = [a.required ?? [], b.required ?? []].flat();
  return { ...a, ...b, required, ...((a.properties ?? b.properties) && { properties }) };
}

/** Empty where any type will do. */
export function typesOf({ type = [] }: Schema): string[] {
  return [type].flat();
}

export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
