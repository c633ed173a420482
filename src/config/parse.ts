import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { machineTimeZone } from "./fields.ts";
import { describeIssue, problemsOf } from "./problems.ts";
import { type Config, configSchema } from "./schema.ts";

/** Throws an AggregateError with one Problem for each key that is wrong. */
export function parseConfig(exported: unknown, projectDir: string): Config {
  const parsed = configSchema.safeParse(exported, { error: describeIssue });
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
    timeZone: settings.timeZone ?? machineTimeZone(),
  };
}
