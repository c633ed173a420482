import { sql } from "kysely";
import { pino } from "pino";
import type { TestContext } from "vitest";
import { parseConfig } from "../../src/config/parse.ts";
import type { Config } from "../../src/config/schema.ts";
import type { Backend } from "../../src/store/backend.ts";
import type { Role } from "../../src/store/backends/open.ts";
import { openBackend } from "../../src/store/backends/open.ts";
import { peek } from "../../src/store/backends/peek.ts";
import { tablesOf } from "../../src/store/catalogue.ts";
import { storedFormat } from "../../src/store/migrations.ts";
import type { Dialect } from "../../src/store/store.ts";
import { postgresDatabase } from "../support/databases.ts";
import type { Postgres } from "../support/postgres.ts";
import { Project } from "../support/project.ts";

export const DIALECTS: Dialect[] = ["sqlite", "postgres"];
export const log = pino({ level: "silent" });

/** An empty project with a database of its own, which is on `server` if one is given. */
export async function configFor(context: TestContext, dialect: Dialect, server?: Postgres): Promise<Config> {
  const url = dialect === "postgres" ? await (server?.createDatabase() ?? postgresDatabase(context)) : undefined;
  const project = new Project();
  context.onTestFinished(() => project.remove());
  return parseConfig({ model: "scripted/main", database: { url } }, project.dir);
}

/** Opens a backend, as one process would, until the test ends or closes it. */
export async function open(context: TestContext, config: Config, role: Role = "start"): Promise<Backend> {
  const backend = await openBackend(config, log, role);
  let closed: Promise<void> | undefined;
  const close = () => (closed ??= backend.close());
  context.onTestFinished(close);
  return { ...backend, close };
}

/** Every row of every table, or undefined when there is no store. */
export async function contentsOf(config: Config) {
  const store = await peek(config);
  if (!store) return undefined;
  const contents: Record<string, Record<string, unknown>[]> = {};
  for (const { name, columns } of tablesOf(await storedFormat(store))) {
    const order = sql.join(columns.map((column) => sql.id(column)));
    const all = sql<Record<string, unknown>>`select * from ${sql.id(name)} order by ${order}`;
    contents[name] = (await all.execute(store.db)).rows;
  }
  await store.close();
  // The one row that a restore adds of its own.
  if (contents.settings) contents.settings = contents.settings.filter(({ key }) => key !== "restored");
  return contents;
}
