import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Problem } from "../lib/problem.ts";
import { machineTimeZone } from "./fields.ts";
import { withPins } from "./pins.ts";
import { describeIssue, problemsOf } from "./problems.ts";
import { locateRepositories } from "./repositories.ts";
import { type Config, configSchema } from "./schema.ts";

/** Throws an AggregateError with one Problem for each key that is wrong. */
export function parseConfig(exported: unknown, projectDir: string): Config {
  const parsed = configSchema.safeParse(exported, { error: describeIssue });
  if (!parsed.success) throw new AggregateError(parsed.error.issues.flatMap(problemsOf), "The config has errors.");
  const { mcpServers, ...settings } = parsed.data;
  const twice = Object.keys(mcpServers).filter((name) => Object.hasOwn(settings.mcp, name));
  if (twice.length > 0) {
    const problems = twice.map((name) => new Problem(`config mcpServers: ${name} is under mcp too.`, "Keep one."));
    throw new AggregateError(problems, "The config has errors.");
  }
  const folder = (path: string): string => resolve(projectDir, path.replace(/^~(?=$|\/)/, homedir));
  const dataDir = folder(settings.dataDir ?? "data");
  const workDir = folder(settings.workDir ?? join(dataDir, "work"));
  return withPins({
    ...settings,
    mcp: { ...settings.mcp, ...mcpServers },
    projectDir,
    dataDir,
    agentDir: folder(settings.agentDir ?? join(dataDir, "pi")),
    workDir,
    repositories: locateRepositories(settings.repositories, folder, { dataDir, workDir }),
    knowledge: Object.fromEntries(
      Object.entries(settings.knowledge).map(([name, entry]) => [name, { ...entry, paths: entry.paths.map(folder) }]),
    ),
    timeZone: settings.timeZone ?? machineTimeZone(),
  });
}
