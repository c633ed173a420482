import { z } from "zod";

/** Converting is slow, and every turn declares the same tools. */
const schemas = new WeakMap<z.ZodType, object>();

/** A tool's parameters as JSON Schema, which is how a model is shown them. */
export function schemaOf(parameters: z.ZodType): object {
  const known = schemas.get(parameters);
  if (known) return known;
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  schemas.set(parameters, schema);
  return schema;
}
