import { z } from "zod";
import { memoize } from "./memoize.ts";

/** A tool's parameters as JSON Schema, which is how a model is shown them. */
export const schemaOf = memoize((parameters: z.ZodType): object => {
  const { $schema: _, ...schema } = z.toJSONSchema(parameters, { io: "input" });
  return schema;
});
