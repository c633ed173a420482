import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { Problem } from "../lib/problem.ts";
import { machineTimeZone } from "./fields.ts";
import { laidTogether } from "./layers.ts";
import { withPins } from "./pins.ts";
import { describeIssue, problemsOf } from "./problems.ts";
import { locateRepositories } from "./repositories.ts";
import { type Config, configSchema } from "./schema.ts";
import { readStored, type Stored } from "./stored.ts";
import { isTree } from "./tree.ts";

/**
 * Reads the stored settings and secrets too, or takes those that are `proposed` in their place. Throws an
 * AggregateError with one Problem for each key that is wrong.
 */
export function parseConfig(exported: unknown, projectDir: string, proposed?: Partial<Stored>): Config {
  const folder = (path: string): string => resolve(projectDir, path.replace(/^~(?=$|\/)/, homedir));
  const written = isTree(exported) ? exported : {};
  const dataDir = folder((typeof written.dataDir === "string" && written.dataDir) || "data");
  const layers = { written, ...readStored(dataDir), ...proposed };
  const parsed = configSchema.safeParse(isTree(exported) ? laidTogether(layers) : exported, { error: describeIssue });
  if (!parsed.success) {
    const problems = parsed.error.issues.flatMap((issue) => problemsOf(issue, layers));
    throw new AggregateError(problems, "The config has errors.");
  }
  const { mcpServers, ...settings } = parsed.data;
  const twice = Object.keys(mcpServers).filter((name) => Object.hasOwn(settings.mcp, name));
  if (twice.length > 0) {
    const problems = twice.map((name) => new Problem(`config mcpServers: ${name} is under mcp too.`, "Keep one."));
    throw new AggregateError(problems, "The config has errors.");
  }
  const workDir = folder(settings.workDir ?? join(dataDir, "work"));
  return withPins({
    ...settings,
    mcp: { ...settings.mcp, ...mcpServers },
    layers,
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
