import { accessSync, constants, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { pathToFileURL } from "node:url";
import type { Config } from "../config/schema.ts";
import { explain, Problem } from "../runtime/problem.ts";
import { storedFormat } from "./migrations.ts";
import { DATABASE_FILE, storeOver } from "./sqlite.ts";
import type { Store } from "./store.ts";

/** Opens the database for reading, creating no file. Gives undefined while it holds nothing. */
export async function peek(config: Config): Promise<Store | undefined> {
  const path = join(config.dataDir, DATABASE_FILE);
  let store: Store | undefined;
  try {
    accessSync(nearestExisting(path), constants.R_OK | constants.W_OK);
    if (!existsSync(path)) return undefined;
    // Even a reader makes journal files, unless it is told that the database will not change.
    const url = pathToFileURL(path);
    if (!existsSync(`${path}-wal`)) url.search = "immutable=1";
    store = storeOver(new DatabaseSync(url, { readOnly: true, timeout: 5000 }));
    if ((await storedFormat(store)) > 0) return store;
    await store.close();
    return undefined;
  } catch (cause) {
    await store?.close();
    throw cause instanceof Problem ? cause : unusable(path, cause);
  }
}

export function unusable(path: string, cause: unknown): Problem {
  const fix = "Check that dataDir is a folder that this user may write. If the file is damaged, restore a backup.";
  return new Problem(`database: ${path} cannot be used: ${explain(cause)}.`, fix, { cause });
}

function nearestExisting(path: string): string {
  return existsSync(path) ? path : nearestExisting(dirname(path));
}
