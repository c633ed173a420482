import { z } from "zod";
import { memoize } from "../lib/memoize.ts";
import type { Body } from "./payload.ts";

const NAME = "answer";

/** What every API's strict mode takes. Anthropic refuses bounds such as `minimum`, so the caller checks those. */
const COMMON_KEYWORDS = ["type", "enum", "properties", "items", "anyOf", "description"];

const forCompletions = (body: Body, schema: object): Body => ({
  ...body,
  response_format: { type: "json_schema", json_schema: { name: NAME, strict: true, schema } },
});

const forResponses = (body: Body, schema: object): Body => ({
  ...body,
  text: { ...(body.text as Body), format: { type: "json_schema", name: NAME, strict: true, schema } },
});

const forAnthropic = (body: Body, schema: object): Body => ({
  ...body,
  output_config: { ...(body.output_config as Body), format: { type: "json_schema", schema } },
});

const forGoogle = (body: Body, schema: object): Body => ({
  ...body,
  config: { ...(body.config as Body), responseMimeType: "application/json", responseJsonSchema: schema },
});

/** Each API's field for structured output. A forced tool call is no substitute: some models refuse one. */
const FORMATS: Record<string, (body: Body, schema: object) => Body> = {
  "openai-completions": forCompletions,
  "mistral-conversations": forCompletions,
  "openai-responses": forResponses,
  "azure-openai-responses": forResponses,
  "openai-codex-responses": forResponses,
  "anthropic-messages": forAnthropic,
  "google-generative-ai": forGoogle,
  "google-vertex": forGoogle,
};

/** The keys of a JSON object, each with the shape of its value. */
export type Shape = Record<string, z.ZodType>;

/** The change to a request's body that holds the answer to `shape`, if the API has a field for that. */
export function answerFormat(api: string, shape: Shape): ((body: Body) => Body) | undefined {
  const format = FORMATS[api];
  const properties = Object.fromEntries(Object.entries(shape).map(([key, value]) => [key, strictSchema(value)]));
  return format && ((body) => format(body, { type: "object", properties, ...closedTo(properties) }));
}

const strictSchema = memoize((value: z.ZodType): object => {
  const { $schema: _, ...schema } = z.toJSONSchema(value, {
    override({ jsonSchema: part }) {
      for (const keyword of Object.keys(part)) if (!COMMON_KEYWORDS.includes(keyword)) delete part[keyword];
      if (part.properties) Object.assign(part, closedTo(part.properties));
    },
  });
  return schema;
});

function closedTo(properties: object): object {
  return { required: Object.keys(properties), additionalProperties: false };
}
