import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import type { Config } from "../../config/schema.ts";
import { explain, Problem } from "../../lib/problem.ts";
import { storedFormat } from "../migrations.ts";
import type { Store } from "../store.ts";
import { DATABASE_FILE, storeOver } from "./sqlite.ts";

/**
 * Opens the database for reading. Gives undefined while it holds nothing. It creates no file, unless the reading is
 * to be `lasting`: right even if the bot starts meanwhile.
 */
export async function peek(config: Config, { lasting = false } = {}): Promise<Store | undefined> {
  const { url } = config.database;
  let store: Store | undefined;
  try {
    store = url
      ? (await import("./postgres-connection.ts")).openPostgresStore(url, { readOnly: true })
      : peekAtFile(join(config.dataDir, DATABASE_FILE), lasting);
    if (store && (await storedFormat(store)) > 0) return store;
    await store?.close();
    return undefined;
  } catch (cause) {
    await store?.close();
    throw unusable(config, cause);
  }
}

/** Names the database without its password. */
export function describeDatabase({ database, dataDir }: Config): string {
  if (!database.url) return join(dataDir, DATABASE_FILE);
  const host = URL.parse(database.url)?.host;
  return host ? `Postgres at ${host}` : "Postgres";
}

/** Explains a failure to open the database, unless it explains itself. */
export function unusable(config: Config, cause: unknown): Problem {
  if (cause instanceof Problem) return cause;
  // A host name with several addresses fails with one error for each, and no message of its own.
  const reason = explain(cause instanceof AggregateError ? cause.errors[0] : cause);
  const fix = config.database.url
    ? "Check that the server is running, that the database exists, and that database.url is right, with any sign in its password percent-encoded."
    : "Check that dataDir is a folder that this user may write. If the file is damaged, restore a backup.";
  return new Problem(`database: ${describeDatabase(config)} cannot be used: ${reason}.`, fix, { cause });
}

function peekAtFile(path: string, lasting: boolean): Store | undefined {
  accessSync(nearestExisting(path), constants.R_OK | constants.W_OK);
  if (!existsSync(path)) return undefined;
  // Even a reader makes journal files, unless it is told that the database will not change.
  const url = pathToFileURL(path);
  if (!lasting && !existsSync(`${path}-wal`)) url.search = "immutable=1";
  return storeOver(new DatabaseSync(url, { readOnly: true, timeout: 5000 }));
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}
