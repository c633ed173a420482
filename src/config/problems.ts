import { z } from "zod";
import { Problem } from "../lib/problem.ts";
import { meantBy } from "../lib/text/words.ts";
import type { Layers } from "./layers.ts";
import { CONFIG_FILE, SETTINGS_FILE } from "./names.ts";
import { configSchema } from "./schema.ts";
import { type Tree, valueAt } from "./tree.ts";

const HOW_TO_WRITE: Record<string, [expected: string, fix: string]> = {
  string: ["text", "Put it in quotes."],
  number: ["a number", 'Write it without quotes. For a variable, use Number(env("NAME")).'],
  int: ["a whole number", "Round it."],
  boolean: ["true or false", "Write it without quotes."],
  array: ["a list", "Put it in [square brackets], even a single item."],
  object: ["an object", "Write it as { key: value }. docs/configuration.md lists the keys."],
  record: ["an object", "Write it as { name: value }."],
};

/** The cause and fix of an issue whose field has no message of its own. The value may be a secret, so it is not shown. */
export function describeIssue(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "invalid_type": {
      const [expected, fix] = HOW_TO_WRITE[issue.expected] ?? [];
      if (issue.input === undefined) return `it is missing.\nAdd it, as ${expected ?? issue.expected}.`;
      if (Number.isNaN(issue.input)) {
        return "it is read from text that is not a number.\nWrite its variable in .env as digits alone, with no unit.";
      }
      return expected && `expected ${expected}.\n${fix}`;
    }
    case "invalid_value": {
      const choices = issue.values.map((value) => JSON.stringify(value));
      const likely = meantBy(String(issue.input), issue.values.map(String));
      const fix = likely ? `Did you mean ${choices[issue.values.map(String).indexOf(likely)]}?` : "Write one of them.";
      return `expected one of ${choices.join(", ")}.\n${fix}`;
    }
    case "too_small":
      if (issue.origin === "string") return "it is empty.\nWrite a value, or leave it out.";
      return `the number is too small.\nIt must be ${issue.inclusive ? "at least" : "more than"} ${issue.minimum}.`;
    case "too_big":
      if (issue.origin === "string") return `the text is too long.\nUse at most ${issue.maximum} characters.`;
      return `the number is too large.\nIt must be at most ${issue.maximum}.`;
    default:
      return undefined;
  }
}

export function problemsOf(issue: z.core.$ZodIssue, { written, settings }: Layers): Problem[] {
  const isStored = (path: PropertyKey[]): boolean => {
    const depthIn = (tree: Tree): number => path.findLastIndex((_, index) => isSet(tree, path.slice(0, index + 1)));
    return depthIn(settings) > depthIn(written);
  };
  const subject = (path: PropertyKey[]): string =>
    `config ${z.core.toDotPath(path) || "export"}${isStored(path) ? ` in ${SETTINGS_FILE}` : ""}`;
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map(
      (key) => new Problem(`${subject([...issue.path, key])}: unknown key.`, hint(key, issue.path)),
    );
  }
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  const [cause, fix = `Correct it in ${isStored(issue.path) ? SETTINGS_FILE : CONFIG_FILE}.`] = message.split("\n");
  return [new Problem(`${subject(issue.path)}: ${cause}`, fix)];
}

function isSet(tree: Tree, path: PropertyKey[]): boolean {
  const value = valueAt(tree, path.map(String));
  return value !== undefined && value !== "";
}

/** A key is either misspelt, or spelt right and outside its section, as `token` is for `discord.token`. */
function hint(key: string, path: PropertyKey[]): string {
  const siblings = keysAt(configSchema, path);
  const section = siblings.find((sibling) => path.length === 0 && keysAt(configSchema, [sibling]).includes(key));
  if (section) return `Did you mean ${section}.${key}? Write it as ${section}: { ${key}: ... }.`;
  const likely = meantBy(key, siblings);
  return likely ? `Did you mean ${likely}?` : "Remove it. docs/configuration.md lists the keys.";
}

/** The names of the fields at a path. */
export function keysAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodObject) {
    return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
  }
  if (schema instanceof z.ZodArray) return step === undefined ? [] : keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return step === undefined ? [] : keysAt(schema.valueType, rest);
  if (schema instanceof z.ZodPipe) return keysAt(schema.in, path);
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? keysAt(schema.unwrap(), path) : [];
}
