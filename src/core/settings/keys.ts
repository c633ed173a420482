// Reads a key and a value as a model or a person writes them.
import { z } from "zod";
import { CHANGEABLE_KEYS, namedSectionOf, settingAround, touchesChangeable } from "../../config/changeable.ts";
import { CONFIG_FILE } from "../../config/names.ts";
import { keysAt } from "../../config/problems.ts";
import { configSchema } from "../../config/schema.ts";
import { leavesOf, type Path } from "../../config/tree.ts";
import { Problem, unlessThrown } from "../../lib/problem.ts";
import { cut, meantBy } from "../../lib/text/words.ts";

const ELSEWHERE: Record<string, string> = {
  agents: "Use agent_create or agent_update.",
  mcpServers: "Use mcp.<name>.",
  routing: "Use /automodel.",
};

/** Throws for a key that chat has no say in. */
export function pathOf(key: string): Path {
  const steps = key.trim().split(".");
  if (steps.includes("") || !touchesChangeable(steps)) throw notChangeable(steps);
  const section = namedSectionOf(steps);
  if (!section) return steps;
  // A name may have dots of its own, so it runs up to the first field of its entry.
  const rest = steps.slice(section.length);
  const fields = keysAt(configSchema, [...section, ""]);
  const end = rest.findIndex((step, index) => index > 0 && fields.includes(step));
  const name = rest.splice(0, end < 0 ? rest.length : end).join(".");
  return [...section, name, ...rest];
}

/** Throws if a value has a part that chat has no say in. */
export function requireChangeable(path: Path, value: unknown): void {
  for (const [leaf] of leavesOf(value, path)) if (!touchesChangeable(leaf)) throw notChangeable(leaf);
}

function notChangeable(steps: Path): Problem {
  const key = cut(steps.join("."), 100);
  const [top = ""] = steps;
  const sections = keysAt(configSchema, []);
  const inSection = sections.flatMap((section) => keysAt(configSchema, [section]).map((name) => [section, name]));
  const all = `Chat can change: ${CHANGEABLE_KEYS.join(", ")}.`;
  if (sections.includes(top)) {
    const fix = ELSEWHERE[top] ?? `Only ${CONFIG_FILE}, on the bot's machine, can set it. ${all}`;
    return new Problem(`${key} cannot be changed by chat.`, fix);
  }
  const likely = inSection.find((path) => path[1] === top && settingAround(path))?.join(".") ?? meantBy(top, sections);
  return new Problem(`There is no setting ${key}.`, likely ? `Did you mean ${likely}?` : all);
}

/** What a value may mean, the likeliest first. Undefined stands for the default. */
export function readingsOf(given: unknown): unknown[] {
  if (typeof given !== "string") return [given ?? undefined];
  const text = given.trim();
  const parsed: unknown = unlessThrown(() => JSON.parse(text));
  if (parsed === null) return [undefined];
  if (parsed === undefined && /^[[{]/.test(text))
    throw new Problem("The value is not valid JSON.", "Give the list or object itself.");
  // Digits may be a Discord id, which a number would round.
  if (typeof parsed === "number") return Number.isSafeInteger(Math.trunc(parsed)) ? [parsed, text] : [text];
  return typeof parsed === "boolean" ? [parsed, text] : [parsed ?? text];
}

/** What a key takes, written like a type. */
export function shapeOf(path: Path): string {
  const whole = z.toJSONSchema(configSchema, { io: "input", unrepresentable: "any" });
  const inner = (schema: Schema | undefined, step: string): Schema | undefined =>
    (schema?.properties?.[step] ?? schema?.additionalProperties) as Schema | undefined;
  const schema = path.reduce(inner, whole);
  return schema ? asType(schema) : "";
}

type Schema = z.core.JSONSchema.BaseSchema;

function asType(schema: Schema): string {
  const { properties, additionalProperties, items, anyOf, required = [], type = "any" } = schema;
  const choices = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (choices) return choices.map((choice) => JSON.stringify(choice)).join("|");
  if (anyOf) return [...new Set(anyOf.map(asType))].join("|");
  if (items) return `[${asType(items as Schema)}]`;
  if (!properties) return additionalProperties ? `{<name>: ${asType(additionalProperties as Schema)}}` : String(type);
  const fields = Object.entries(properties).map(
    ([name, field]) => `${name}${required.includes(name) ? "" : "?"}: ${asType(field as Schema)}`,
  );
  return `{${fields.join(", ")}}`;
}
