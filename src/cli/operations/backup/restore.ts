import { statSync } from "node:fs";
import { mkdir, mkdtempDisposable, open, rm } from "node:fs/promises";
import { join } from "node:path";
import { z } from "zod";
import { checkSetup } from "../../../config/check.ts";
import { SETTINGS_FILE } from "../../../config/names.ts";
import type { Config } from "../../../config/schema.ts";
import { writeStored } from "../../../config/stored.ts";
import { TEST_RESULTS } from "../../../core/judge/standing.ts";
import { noteRestore } from "../../../core/restored.ts";
import type { Log } from "../../../lib/log.ts";
import { explain, Problem, unlessThrown } from "../../../lib/problem.ts";
import type { Backend } from "../../../store/backend.ts";
import { connect } from "../../../store/backends/open.ts";
import { describeDatabase, peek } from "../../../store/backends/peek.ts";
import { type Table, tablesOf } from "../../../store/catalogue.ts";
import { migrate } from "../../../store/migrations.ts";
import { dropTables, holdsRows, type Row, setLastId, writeRows } from "../../../store/rows.ts";
import type { Store } from "../../../store/store.ts";
import { foldersOf, type Manifest, tableEntry } from "./format.ts";
import { placeAll } from "./place.ts";
import { damaged, type Unpacked, unpack } from "./unpack.ts";

/** Fills an empty store of either kind, and the folders, from a backup: wholly or not at all. */
export async function restoreBackup(config: Config, file: string, log: Log): Promise<Manifest> {
  await checkSetup(config);
  if (!statSync(file, { throwIfNoEntry: false })?.isFile()) {
    throw new Problem(`there is no file ${file}.`, "Name a file that roundtable backup wrote.");
  }
  // Said now, to spare the wait. What counts is the second look, under the claims.
  const existing = await peek(config);
  if (existing) await requireEmpty(config, existing).finally(() => existing.close());

  try {
    await mkdir(config.dataDir, { recursive: true, mode: 0o700 });
    await using scratch = await mkdtempDisposable(join(config.dataDir, ".restore-"));
    const backup = await unpack(file, foldersOf(config), scratch.path);
    const backend = await connect(config, log);
    await fill(config, backend, backup, file).finally(() => backend.close());
    return backup.manifest;
  } catch (cause) {
    if (cause instanceof Problem) throw cause;
    const fix = "Check that the database, dataDir and workDir can be written and have room. Then try again.";
    throw new Problem(`nothing was restored: ${explain(cause)}.`, fix, { cause });
  }
}

/** The files are placed before the rows commit, and removed again if anything fails. */
async function fill(config: Config, backend: Backend, backup: Unpacked, file: string): Promise<void> {
  const { store } = backend;
  for (const role of ["start", "chat"]) {
    if (await backend.claim(role)) continue;
    throw new Problem(`roundtable ${role} is using ${describeDatabase(config)}.`, "Stop it first.");
  }
  const made: string[] = [];
  // The time zone that init has asked for gives way to the backup's settings.
  const { settings } = config.layers;
  const ofInit =
    Object.keys(settings).join() === "timeZone" &&
    backup.items.find(({ path }) => path === join(config.dataDir, SETTINGS_FILE));
  try {
    await store.exclusively("migrations", async () => {
      await store.takeTime();
      await requireEmpty(config, store);
      // The rows go into the tables of their own format, and are then migrated like any database.
      await dropTables(store);
      await migrate(store, backup.manifest.format);
      for (const table of tablesOf(backup.manifest.format)) await fillTable(store, table, backup, file);
      await migrate(store);
      await noteRestore(store, Date.parse(backup.manifest.madeAt) || 0);
      if (ofInit) await rm(ofInit.path);
      await placeAll(backup.items, made);
    });
  } catch (error) {
    for (const path of made) await rm(path, { recursive: true, force: true });
    if (ofInit) await writeStored(config.dataDir, "settings", settings);
    throw error;
  }
  await store.flush();
}

async function fillTable(store: Store, table: Table, { manifest, tables }: Unpacked, file: string): Promise<void> {
  const entry = tableEntry(table.name);
  const rowSchema = z.record(z.enum(table.columns), z.union([z.string(), z.number(), z.null()]));
  async function* rows(): AsyncGenerator<Row> {
    await using staged = await open(tables.get(entry) as string);
    for await (const line of staged.readLines()) {
      const row = unlessThrown(() => rowSchema.parse(JSON.parse(line)));
      if (!row) throw damaged(file, `a line of ${entry} is not a row of that table`);
      yield row;
    }
  }
  const promised = manifest.tables[table.name];
  const written = await writeRows(store, table, rows());
  if (written !== promised?.rows) throw damaged(file, `${entry} has ${written} rows instead of ${promised?.rows}`);
  await setLastId(store, table, promised.lastId);
}

async function requireEmpty(config: Config, store: Store): Promise<void> {
  // init may have tested the judge, and the backup has results of its own.
  if (!(await holdsRows(store, TEST_RESULTS))) return;
  throw new Problem(
    `${describeDatabase(config)} is not empty, and a restore never overwrites.`,
    "Restore into a new dataDir or a new Postgres database, before the bot first starts on it.",
  );
}
