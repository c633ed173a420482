import { createWriteStream, existsSync, lstatSync } from "node:fs";
import { mkdtempDisposable, realpath, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { pipeline } from "node:stream/promises";
import packageJson from "../../../../package.json" with { type: "json" };
import { checkSetup } from "../../../config/check.ts";
import type { Config } from "../../../config/schema.ts";
import { explain, Problem } from "../../../lib/problem.ts";
import { describeDatabase, peek } from "../../../store/backends/peek.ts";
import { type Table, tablesOf } from "../../../store/catalogue.ts";
import { storedFormat } from "../../../store/migrations.ts";
import { lastId, readRows } from "../../../store/rows.ts";
import type { Store } from "../../../store/store.ts";
import { type Entry, writeArchive } from "./archive.ts";
import { foldersOf, MANIFEST, type Manifest, tableEntry } from "./format.ts";
import { fileEntry, gather } from "./gather.ts";

/**
 * Writes the store as it is at one moment, and then the folders, so every file that a row names is there. The backup
 * gets its name only when it is whole. `note` hears of files that are left out.
 */
export async function backUp(config: Config, file: string, note: (text: string) => void): Promise<Manifest> {
  // It refuses a workDir that holds the logins.
  await checkSetup(config);
  refuseExisting(file);
  await using store = await peek(config, { lasting: true });
  if (!store) {
    throw new Problem(
      `there is nothing to back up: ${describeDatabase(config)} holds no data.`,
      "Run this in the bot's folder, with the same .env and config.",
    );
  }
  try {
    await using scratch = await mkdtempDisposable(join(await realpath(dirname(file)), ".backup-"));
    const manifest = await store.snapshot(() => dumpStore(store, scratch.path));
    const archive = join(scratch.path, "archive");
    await writeArchive(archive, entriesOf(config, manifest, scratch.path, note));
    refuseExisting(file);
    await rename(archive, file);
    return manifest;
  } catch (cause) {
    if (cause instanceof Problem) throw cause;
    const fix = "Check that its folder exists and has room, and that this user can read dataDir and workDir.";
    throw new Problem(`${file} was not written: ${explain(cause)}.`, fix, { cause });
  }
}

function refuseExisting(file: string): void {
  if (!lstatSync(file, { throwIfNoEntry: false })) return;
  throw new Problem(`${file} exists already, and a backup never overwrites.`, "Choose another name.");
}

/** Tables go to files first, because an archive needs each size beforehand. It also keeps the snapshot short. */
async function dumpStore(store: Store, scratch: string): Promise<Manifest> {
  const format = await storedFormat(store);
  const manifest: Manifest = { format, release: packageJson.version, madeAt: new Date().toISOString(), tables: {} };
  for (const table of tablesOf(format)) {
    const rows = await dumpTable(store, table, join(scratch, table.name));
    manifest.tables[table.name] = { rows, lastId: await lastId(store, table) };
  }
  await writeFile(join(scratch, MANIFEST), JSON.stringify(manifest, null, 2), { mode: 0o600 });
  return manifest;
}

async function dumpTable(store: Store, table: Table, path: string): Promise<number> {
  let rows = 0;
  async function* lines(): AsyncGenerator<string> {
    for await (const row of readRows(store, table)) {
      rows++;
      // JSON leaves these two as they are, but readers take them for the end of a line.
      yield `${JSON.stringify(row).replaceAll("\u2028", "\\u2028").replaceAll("\u2029", "\\u2029")}\n`;
    }
  }
  await pipeline(lines, createWriteStream(path, { mode: 0o600 }));
  return rows;
}

async function* entriesOf(
  config: Config,
  { tables }: Manifest,
  scratch: string,
  note: (text: string) => void,
): AsyncGenerator<Entry> {
  yield* fileEntry(join(scratch, MANIFEST), MANIFEST, note);
  for (const table of Object.keys(tables)) yield* fileEntry(join(scratch, table), tableEntry(table), note);
  for (const [name, folder] of foldersOf(config)) {
    if (existsSync(folder)) yield* gather({ root: await realpath(folder), name, skip: scratch, note });
  }
}
