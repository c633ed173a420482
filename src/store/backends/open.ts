import { mkdirSync } from "node:fs";
import type { Config } from "../../config/schema.ts";
import { type Log, openLog } from "../../lib/log.ts";
import { Problem } from "../../lib/problem.ts";
import type { Secrets } from "../../lib/secrets.ts";
import type { Backend } from "../backend.ts";
import { FORMAT, migrate, storedFormat } from "../migrations.ts";
import { openLocal } from "./local.ts";
import { peek, unusable } from "./peek.ts";

/** The command that opens the database. `chat` and `console` run their own conversations and share no queue. `send` only leaves a row. */
export type Role = "start" | "chat" | "console" | "worker" | "send";

/** Opens the configured database at today's format, for a role that no other process has, unless it is `worker` or `send`. */
export async function openBackend(config: Config, log: Log, role: Role): Promise<Backend> {
  const { url } = config.database;
  if (role === "worker" && !url) {
    throw new Problem(
      "config database.url: workers need Postgres, and none is set.",
      "Set it to a Postgres URL for the bot and its workers; docs/operations.md says how to move the data. On SQLite, roundtable start does all the work.",
    );
  }
  const backend = await connect(config, log);
  try {
    // First, so that a newer release does not change the format under an older one that is still running.
    if (role === "send") await keepFormatOfRunningBot(backend);
    else if (role !== "worker" && !(await backend.claim(role))) {
      throw new Problem(
        `another roundtable ${role} is already running on this data.`,
        url && role === "start"
          ? "Stop that one first. To add a process, run roundtable worker."
          : "Stop that one first, or give this one its own dataDir.",
      );
    }
    await migrate(backend.store);
    if (!url || role === "chat" || role === "console" || role === "send") return backend;
    return await (await import("./postgres.ts")).withSharedQueues(backend, url, log);
  } catch (cause) {
    await backend.close();
    throw unusable(config, cause);
  }
}

/** Only leaves rows, so it may run beside the bot. They are on the disk when it resolves. */
export async function leaveRows(
  config: Config,
  secrets: Secrets,
  write: (backend: Backend) => Promise<void>,
): Promise<void> {
  const backend = await openBackend(config, await openLog(secrets, process.stderr, "warn"), "send");
  await write(backend)
    .then(() => backend.store.flush())
    .finally(() => backend.close());
}

async function keepFormatOfRunningBot({ store, claim }: Backend): Promise<void> {
  const format = await storedFormat(store);
  if (format === 0 || format === FORMAT || (await claim("start"))) return;
  throw new Problem("an older release of the bot is running on this data.", "Restart it on this release first.");
}

/** Opens the configured database as it is. One from a newer release is refused before anything touches it. */
export async function connect(config: Config, log: Log): Promise<Backend> {
  const { url } = config.database;
  await (await peek(config))?.close();
  try {
    mkdirSync(config.dataDir, { recursive: true, mode: 0o700 });
    return url ? await (await import("./postgres.ts")).openPostgres(url, log) : openLocal(config.dataDir, log);
  } catch (cause) {
    throw unusable(config, cause);
  }
}
