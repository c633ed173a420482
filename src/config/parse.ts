import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { z } from "zod";
import { Problem } from "../runtime/problem.ts";
import { nearest } from "../text/words.ts";
import { type Config, configSchema } from "./schema.ts";

/** Throws an AggregateError with one Problem for each key that is wrong. */
export function parseConfig(exported: unknown, projectDir: string): Config {
  const parsed = configSchema.safeParse(exported);
  if (!parsed.success) throw new AggregateError(parsed.error.issues.flatMap(problemsOf), "The config has errors.");
  const settings = parsed.data;
  const folder = (path: string): string => resolve(projectDir, path.replace(/^~(?=$|\/)/, homedir));
  const dataDir = folder(settings.dataDir ?? "data");
  return {
    ...settings,
    projectDir,
    dataDir,
    agentDir: folder(settings.agentDir ?? join(dataDir, "pi")),
    workDir: folder(settings.workDir ?? join(dataDir, "work")),
    timeZone: settings.timeZone ?? Intl.DateTimeFormat().resolvedOptions().timeZone ?? "UTC",
  };
}

function problemsOf(issue: z.core.$ZodIssue): Problem[] {
  const at = (path: PropertyKey[]): string => `config ${z.core.toDotPath(path) || "export"}`;
  if (issue.code === "unrecognized_keys") {
    return issue.keys.map((key) => {
      const [likely] = nearest(key, keysAt(configSchema, issue.path));
      return new Problem(
        `${at([...issue.path, key])}: unknown key.`,
        likely ? `Did you mean ${likely}?` : "Remove it.",
      );
    });
  }
  const message = issue.code === "invalid_key" ? (issue.issues[0]?.message ?? issue.message) : issue.message;
  const [cause = "", fix = "Correct it in roundtable.config.ts."] = message.split("\n");
  return [new Problem(`${at(issue.path)}: ${cause.replace(/^Invalid \w+: /, "").replace(/\.?$/, ".")}`, fix)];
}

function keysAt(schema: z.core.$ZodType, path: PropertyKey[]): string[] {
  const [step, ...rest] = path;
  if (schema instanceof z.ZodObject) {
    return step === undefined ? Object.keys(schema.shape) : keysAt(schema.shape[String(step)], rest);
  }
  if (schema instanceof z.ZodArray) return keysAt(schema.element, rest);
  if (schema instanceof z.ZodRecord) return step === undefined ? [] : keysAt(schema.valueType, rest);
  const wraps = schema instanceof z.ZodOptional || schema instanceof z.ZodDefault || schema instanceof z.ZodPrefault;
  return wraps ? keysAt(schema.unwrap(), path) : [];
}
