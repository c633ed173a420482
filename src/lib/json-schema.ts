import { z } from "zod";
import { memoize } from "./memoize.ts";

const made = new WeakSet<object>();

/** A tool's parameters as JSON Schema, which is how a model is shown them. */
export const schemaOf = memoize((parameters: z.ZodType): object => {
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  made.add(schema);
  return schema;
});

/** Marks an optional argument that a small window does without. It is still taken. */
export function seldom<Schema extends z.ZodOptional>(schema: Schema): Schema {
  return schema.meta({ seldom: true });
}

/** Whether `schemaOf` made the schema, and not another program such as an MCP server. */
export function isOwnSchema(schema: object): boolean {
  return made.has(schema);
}
